/* Mutexes of POSIX and C11, which are the same thing with other return values. */
#include "runtime/waits/held.h"
#include "runtime/waits/lock_state.h"
#include "runtime/waits/wait.h"

#include <errno.h>
#include <threads.h>

extern char __libc_single_threaded __attribute__((weak));

_Static_assert(thrd_success == 0 && thrd_busy != EOWNERDEAD, "one test serves both interfaces");

/* A failed try is the exact sign of contention, but not always harmless: it leaves a robust mutex
 * that is beyond recovery locked. In a program with one thread, it is slower than the lock. */
ALWAYS_INLINE bool should_try(const pthread_mutex_t *mutex) {
    if (next_locks_are_foreign ||
        mutex_has_kind(mutex, MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY | MUTEX_HAS_CEILING))
        return false;
    return !(&__libc_single_threaded && __libc_single_threaded) ||
           mutex_has_kind(mutex, MUTEX_PROCESS_SHARED);
}

ALWAYS_INLINE int note_taken(int failure, const pthread_mutex_t *mutex, const void *caller) {
    if (LIKELY(!failure) || failure == EOWNERDEAD)
        held_add(mutex, caller);
    return failure;
}

/* The body of a wrapper that takes `mutex` with `call`. */
#define TAKE(mutex, try, call, timed_out)                                                          \
    int failure = 0;                                                                               \
    if (!should_try(mutex)) {                                                                      \
        failure = LIKELY(mutex_looks_free(mutex))                                                  \
                      ? (call)                                                                     \
                      : WAIT_IF_ASLEEP(WAIT_MUTEX, mutex, PROBE_CALLER, call);                     \
    } else if (!LIKELY(NEXT(try)(mutex) == 0)) {                                                   \
        struct wait wait = wait_begin(WAIT_MUTEX, mutex, PROBE_CALLER);                            \
        failure = (call);                                                                          \
        wait_end(wait, !failure || failure == (timed_out));                                        \
    }                                                                                              \
    return note_taken(failure, mutex, PROBE_CALLER)

/* The mutex may be gone as soon as it is unlocked. */
__attribute__((noinline)) static int
hand_over(pthread_mutex_t *mutex, int (*unlock)(pthread_mutex_t *), const void *caller) {
    uint64_t stamp = mutex_is_awaited(mutex) ? sonde_runtime_stamp() : 0;
    int failure = unlock(mutex);
    held_remove(mutex);
    if (stamp && !failure)
        wait_note_release(mutex, stamp, caller);
    return failure;
}

/* The usual case needs no frame. */
ALWAYS_INLINE int release(int (*unlock)(pthread_mutex_t *), pthread_mutex_t *mutex,
                          const void *caller) {
    if (LIKELY(mutex_is_quiet(mutex) && held_remove_newest(mutex)))
        return unlock(mutex);
    return hand_over(mutex, unlock, caller);
}

WRAPPER(int, pthread_mutex_init, pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
    return wait_note_made(NEXT(pthread_mutex_init)(mutex, attributes), WAIT_MUTEX, mutex,
                          PROBE_CALLER);
}

WRAPPER(int, pthread_mutex_trylock, pthread_mutex_t *mutex) {
    return note_taken(NEXT(pthread_mutex_trylock)(mutex), mutex, PROBE_CALLER);
}

WRAPPER(int, pthread_mutex_lock, pthread_mutex_t *mutex) {
    TAKE(mutex, pthread_mutex_trylock, NEXT(pthread_mutex_lock)(mutex), ETIMEDOUT);
}

WRAPPER(int, pthread_mutex_timedlock, pthread_mutex_t *mutex, const struct timespec *deadline) {
    TAKE(mutex, pthread_mutex_trylock, NEXT(pthread_mutex_timedlock)(mutex, deadline), ETIMEDOUT);
}

WRAPPER(int, pthread_mutex_clocklock, pthread_mutex_t *mutex, clockid_t clock,
        const struct timespec *deadline) {
    __auto_type next = NEXT(pthread_mutex_clocklock);
    if (!lock_accepts_clock(clock))
        return note_taken(next(mutex, clock, deadline), mutex, PROBE_CALLER);
    TAKE(mutex, pthread_mutex_trylock, next(mutex, clock, deadline), ETIMEDOUT);
}

WRAPPER(int, pthread_mutex_unlock, pthread_mutex_t *mutex) {
    return release(NEXT(pthread_mutex_unlock), mutex, PROBE_CALLER);
}

WRAPPER(int, mtx_init, pthread_mutex_t *mutex, int type) {
    return wait_note_made(NEXT(mtx_init)(mutex, type), WAIT_MUTEX, mutex, PROBE_CALLER);
}

WRAPPER(int, mtx_trylock, pthread_mutex_t *mutex) {
    return note_taken(NEXT(mtx_trylock)(mutex), mutex, PROBE_CALLER);
}

WRAPPER(int, mtx_lock, pthread_mutex_t *mutex) {
    TAKE(mutex, mtx_trylock, NEXT(mtx_lock)(mutex), thrd_timedout);
}

WRAPPER(int, mtx_timedlock, pthread_mutex_t *mutex, const struct timespec *deadline) {
    TAKE(mutex, mtx_trylock, NEXT(mtx_timedlock)(mutex, deadline), thrd_timedout);
}

WRAPPER(int, mtx_unlock, pthread_mutex_t *mutex) {
    return release(NEXT(mtx_unlock), mutex, PROBE_CALLER);
}
