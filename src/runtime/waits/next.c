#include "runtime/waits/next.h"

#include "runtime/link.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

INTERNAL extern struct next_function __start_next_functions[], __stop_next_functions[];

bool next_locks_are_foreign = true;
/* Volatile, as the compiler believes that dlsym does not come back here. */
static THREAD_LOCAL volatile bool is_looking_up;

static long fail_as_missing(void) {
    errno = ENOSYS;
    return -1;
}

static long succeed(void) {
    return 0;
}

/* dlvsym passes over a library without versions, which the dynamic linker would have chosen. */
static void *look_up(const struct next_function *function) {
    void *first = dlsym(RTLD_NEXT, function->name);
    bool has_versions = function->version &&
                        (first == dlvsym(RTLD_NEXT, function->name, SYSTEM_FIRST_LIBC_VERSION) ||
                         first == dlvsym(RTLD_NEXT, function->name, SYSTEM_CONDITION_VERSION));
    return has_versions ? dlvsym(RTLD_NEXT, function->name, function->version) : first;
}

/* Runs as early as it can: later, dlsym could deadlock with dlopen, run in a signal handler, or
 * clear the program's dlerror. Nothing is published before all is found, so that an allocator which
 * dlsym calls never has a lock without the unlock. */
__attribute__((constructor)) static void find_all(void) {
    if (__start_next_functions->address)
        return;
    int saved_errno = errno;
    is_looking_up = true;
    for (struct next_function *next = __start_next_functions; next < __stop_next_functions; next++)
        next->found = look_up(next);
    bool is_foreign = dlsym(RTLD_NEXT, "pthread_mutex_lock") !=
                      dlvsym(RTLD_NEXT, "pthread_mutex_lock", SYSTEM_FIRST_LIBC_VERSION);
    is_looking_up = false;
    for (struct next_function *next = __stop_next_functions; next-- > __start_next_functions;)
        next->address = next->found ? next->found : (void *)fail_as_missing;
    next_locks_are_foreign = is_foreign;
    errno = saved_errno;
}

/* For calls that come before the constructor. One from inside dlsym is an allocator's, which can do
 * without its mutexes while there is one thread. */
void *next_find(struct next_function *function) {
    if (is_looking_up)
        return strstr(function->name, "_mutex_") ? (void *)succeed : look_up(function);
    find_all();
    return function->address;
}
