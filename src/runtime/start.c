#include "runtime/start.h"

#include "runtime/call_site.h"
#include "runtime/stream.h"
#include "runtime/threads.h"

#include <dlfcn.h>
#include <errno.h>

#pragma weak sonde_io_start

#define LOOK_UP(name) (functions.name = (__typeof__(functions.name))dlsym(RTLD_NEXT, #name))

const struct next_functions *start_next_functions(void) {
    static struct next_functions functions;
    static atomic_bool found;
    if (!found) {
        LOOK_UP(pthread_create);
        LOOK_UP(thrd_create);
        LOOK_UP(dlclose);
        LOOK_UP(execve);
        LOOK_UP(execvpe);
        LOOK_UP(posix_spawn);
        LOOK_UP(posix_spawnp);
        found = true;
    }
    return &functions;
}

/* In the library of loops, if that is preloaded. It must start before any constructor does. */
__attribute__((weak)) void sonde_loops_start(int segment);

static void restart_after_fork(void) {
    int saved_errno = errno;
    link_check_after_fork();
    stream_start();
    call_site_reset_after_fork();
    errno = saved_errno;
}

/* The library is linked to be initialized first, so that other libraries' constructors are sampled.
 * That is before the C library has set `environ`. */
__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
    (void)count, (void)arguments;
    int saved_errno = errno;
    start_next_functions();
    if (link_open(environment)) {
        stream_start();
        pthread_atfork(NULL, NULL, restart_after_fork);
        if (sonde_loops_start)
            sonde_loops_start(link_to_collector.channel->loops_segment);
    }
    if (link_is_open())
        threads_start_first();
    if (sonde_io_start && link_takes_annotations())
        sonde_io_start();
    errno = saved_errno;
}
