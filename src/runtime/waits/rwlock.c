/* Read-write locks and spin locks. */
#include "runtime/waits/held.h"
#include "runtime/waits/lock_state.h"
#include "runtime/waits/wait.h"

#include <errno.h>

enum {
    SPIN_HASH_BITS = 8,
    CACHE_LINE_SIZE = 64,
};

/* A spin lock's word does not tell who waits. Locks that share a count only send needless events.
 */
static struct { _Alignas(CACHE_LINE_SIZE) atomic_uint count; } spinners[1 << SPIN_HASH_BITS];

ALWAYS_INLINE int note_taken(int failure, const volatile void *lock, const void *caller) {
    if (LIKELY(!failure))
        held_add(lock, caller);
    return failure;
}

ALWAYS_INLINE int note_released(int failure, const volatile void *lock, uint64_t stamp,
                                const void *caller) {
    if (LIKELY(!failure)) {
        held_remove(lock);
        if (stamp)
            wait_note_release(lock, stamp, caller);
    }
    return failure;
}

/* A bad deadline is refused even if the lock is free, so it must not be tried. */
static bool is_valid(clockid_t clock, const struct timespec *deadline) {
    return deadline && lock_accepts_clock(clock) && deadline->tv_nsec >= 0 &&
           deadline->tv_nsec < 1000000000;
}

/* The body of a wrapper that takes `lock` with `call`. */
#define TAKE(lock, kind, may_try, try, call)                                                       \
    int failure = 0;                                                                               \
    if (next_locks_are_foreign || !(may_try)) {                                                    \
        failure = WAIT_IF_ASLEEP(kind, lock, PROBE_CALLER, call);                                  \
    } else if (!LIKELY(NEXT(try)(lock) == 0)) {                                                    \
        struct wait wait = wait_begin(kind, lock, PROBE_CALLER);                                   \
        failure = (call);                                                                          \
        wait_end(wait, !failure || failure == ETIMEDOUT);                                          \
    }                                                                                              \
    return note_taken(failure, lock, PROBE_CALLER)

#define WRAP_ACCESS(kind, try, plain, timed, clocked)                                              \
    WRAPPER(int, try, pthread_rwlock_t *lock) {                                                    \
        return note_taken(NEXT(try)(lock), lock, PROBE_CALLER);                                    \
    }                                                                                              \
    WRAPPER(int, plain, pthread_rwlock_t *lock) {                                                  \
        TAKE(lock, kind, true, try, NEXT(plain)(lock));                                            \
    }                                                                                              \
    WRAPPER(int, timed, pthread_rwlock_t *lock, const struct timespec *deadline) {                 \
        TAKE(lock, kind, is_valid(CLOCK_REALTIME, deadline), try, NEXT(timed)(lock, deadline));    \
    }                                                                                              \
    WRAPPER(int, clocked, pthread_rwlock_t *lock, clockid_t clock,                                 \
            const struct timespec *deadline) {                                                     \
        TAKE(lock, kind, is_valid(clock, deadline), try, NEXT(clocked)(lock, clock, deadline));    \
    }

WRAP_ACCESS(WAIT_READ_LOCK, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock,
            pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
WRAP_ACCESS(WAIT_WRITE_LOCK, pthread_rwlock_trywrlock, pthread_rwlock_wrlock,
            pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)

WRAPPER(int, pthread_rwlock_init, pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes) {
    return wait_note_made(NEXT(pthread_rwlock_init)(lock, attributes), WAIT_WRITE_LOCK, lock,
                          PROBE_CALLER);
}

WRAPPER(int, pthread_rwlock_unlock, pthread_rwlock_t *lock) {
    uint64_t stamp = rwlock_is_awaited(lock) ? sonde_runtime_stamp() : 0;
    return note_released(NEXT(pthread_rwlock_unlock)(lock), lock, stamp, PROBE_CALLER);
}

WRAPPER(int, pthread_spin_init, pthread_spinlock_t *lock, int is_shared) {
    return wait_note_made(NEXT(pthread_spin_init)(lock, is_shared), WAIT_SPIN_LOCK, lock,
                          PROBE_CALLER);
}

WRAPPER(int, pthread_spin_trylock, pthread_spinlock_t *lock) {
    return note_taken(NEXT(pthread_spin_trylock)(lock), lock, PROBE_CALLER);
}

WRAPPER(int, pthread_spin_lock, pthread_spinlock_t *lock) {
    int failure = 0;
    if (!LIKELY(NEXT(pthread_spin_trylock)(lock) == 0)) {
        atomic_uint *count = &spinners[wait_hash(lock, SPIN_HASH_BITS)].count;
        struct wait wait = wait_begin(WAIT_SPIN_LOCK, lock, PROBE_CALLER);
        ++*count;
        failure = NEXT(pthread_spin_lock)(lock);
        --*count;
        wait_end(wait, true);
    }
    return note_taken(failure, lock, PROBE_CALLER);
}

WRAPPER(int, pthread_spin_unlock, pthread_spinlock_t *lock) {
    uint64_t stamp = spinners[wait_hash(lock, SPIN_HASH_BITS)].count ? sonde_runtime_stamp() : 0;
    return note_released(NEXT(pthread_spin_unlock)(lock), lock, stamp, PROBE_CALLER);
}
