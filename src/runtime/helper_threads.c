/* With these calls the C library may start a thread by itself, and with its first thread it
 * installs its own handler for the tick's signal. Ours is put back afterwards. */
#include "runtime/link.h"
#include "runtime/tick.h"

#include <dlfcn.h>

/* Each takes at most four arguments, all in integer registers. */
typedef int passed_function(long, long, long, long);

static int pass_on(passed_function *_Atomic *next, const char *name, const long arguments[4]) {
    if (!*next)
        *next = (passed_function *)dlsym(RTLD_NEXT, name);
    int result = (*next)(arguments[0], arguments[1], arguments[2], arguments[3]);
    if (link_is_open())
        tick_install_handler();
    return result;
}

#define DEFINE_WRAPPER(name)                                                                       \
    passed_function wrapped_##name __asm__(#name);                                                 \
    int wrapped_##name(long first, long second, long third, long fourth) {                         \
        static passed_function *_Atomic next;                                                      \
        return pass_on(&next, #name, (long[]){first, second, third, fourth});                      \
    }

DEFINE_WRAPPER(aio_fsync)
DEFINE_WRAPPER(aio_fsync64)
DEFINE_WRAPPER(aio_read)
DEFINE_WRAPPER(aio_read64)
DEFINE_WRAPPER(aio_write)
DEFINE_WRAPPER(aio_write64)
DEFINE_WRAPPER(getaddrinfo_a)
DEFINE_WRAPPER(lio_listio)
DEFINE_WRAPPER(lio_listio64)
DEFINE_WRAPPER(mq_notify)
DEFINE_WRAPPER(timer_create)
