/* Condition variables. A wait includes taking the mutex again, which the C library does inside. */
#include "arch/system.h"
#include "runtime/waits/held.h"
#include "runtime/waits/lock_state.h"
#include "runtime/waits/wait.h"

#include <errno.h>
#include <threads.h>

ALWAYS_INLINE struct wait begin(const void *condition, const pthread_mutex_t *mutex,
                                const void *caller) {
    WAIT_END_ON_UNWINDING();
    held_remove(mutex);
    return wait_open_condition(condition, mutex_is_awaited(mutex) ? mutex : NULL, caller);
}

/* The body of a wrapper that waits with `call`. */
#define AWAIT(condition, mutex, call, timed_out)                                                   \
    struct wait wait = begin(condition, mutex, PROBE_CALLER);                                      \
    int failure = (call);                                                                          \
    bool has_waited = !failure || failure == (timed_out) || failure == EOWNERDEAD;                 \
    wait_end(wait, has_waited || failure == ENOTRECOVERABLE);                                      \
    if (has_waited || failure == EINVAL)                                                           \
        held_add(mutex, PROBE_CALLER);                                                             \
    return failure

/* The two versions have objects of different layouts. `at` is "@@" for the default version. */
#define VERSIONED(wrapper, name, at, version, ...)                                                 \
    int wrapper(__VA_ARGS__);                                                                      \
    __asm__(".symver " #wrapper ", " name at version);                                             \
    int wrapper(__VA_ARGS__)

#define WRAP_VERSION(age, at, version)                                                             \
    VERSIONED(wrap_##age##_cond_init, "pthread_cond_init", at, version, void *condition,           \
              const void *attributes) {                                                            \
        __auto_type next = NEXT_OF_VERSION(wrap_##age##_cond_init, "pthread_cond_init", version);  \
        return wait_note_made(next(condition, attributes), WAIT_CONDITION, condition,              \
                              PROBE_CALLER);                                                       \
    }                                                                                              \
    VERSIONED(wrap_##age##_cond_wait, "pthread_cond_wait", at, version, void *condition,           \
              pthread_mutex_t *mutex) {                                                            \
        __auto_type next = NEXT_OF_VERSION(wrap_##age##_cond_wait, "pthread_cond_wait", version);  \
        AWAIT(condition, mutex, next(condition, mutex), ETIMEDOUT);                                \
    }                                                                                              \
    VERSIONED(wrap_##age##_cond_timedwait, "pthread_cond_timedwait", at, version, void *condition, \
              pthread_mutex_t *mutex, const struct timespec *deadline) {                           \
        __auto_type next =                                                                         \
            NEXT_OF_VERSION(wrap_##age##_cond_timedwait, "pthread_cond_timedwait", version);       \
        AWAIT(condition, mutex, next(condition, mutex, deadline), ETIMEDOUT);                      \
    }

#if SYSTEM_HAS_OLD_CONDITIONS
WRAP_VERSION(old, "@", SYSTEM_FIRST_LIBC_VERSION)
#endif
WRAP_VERSION(new, "@@", SYSTEM_CONDITION_VERSION)

WRAPPER(int, pthread_cond_clockwait, void *condition, pthread_mutex_t *mutex, clockid_t clock,
        const struct timespec *deadline) {
    AWAIT(condition, mutex, NEXT(pthread_cond_clockwait)(condition, mutex, clock, deadline),
          ETIMEDOUT);
}

WRAPPER(int, cnd_init, void *condition) {
    return wait_note_made(NEXT(cnd_init)(condition), WAIT_CONDITION, condition, PROBE_CALLER);
}

WRAPPER(int, cnd_wait, void *condition, pthread_mutex_t *mutex) {
    AWAIT(condition, mutex, NEXT(cnd_wait)(condition, mutex), thrd_timedout);
}

WRAPPER(int, cnd_timedwait, void *condition, pthread_mutex_t *mutex,
        const struct timespec *deadline) {
    AWAIT(condition, mutex, NEXT(cnd_timedwait)(condition, mutex, deadline), thrd_timedout);
}
