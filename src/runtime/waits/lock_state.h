/* What the words of the C library's locks tell. They are only ever read, so that a library with
 * another layout could spoil the profile, but not the program. */
#pragma once

#include "runtime/waits/next.h"

#include <linux/futex.h>
#include <pthread.h>

#define LOCK_WORD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

enum {
    MUTEX_ROBUST = 16,
    MUTEX_INHERITS_PRIORITY = 32,
    MUTEX_HAS_CEILING = 64,
    MUTEX_PROCESS_SHARED = 128,
    MUTEX_BELOW_CEILING = (1 << 19) - 1,
    RWLOCK_WRITE_PHASE = 1,
    RWLOCK_HAS_WRITER = 2, /* which may still be waiting for readers to leave */
    RWLOCK_WRITERS_SLEEP = 2,
    ONCE_IS_RUNNING = 1,
};

ALWAYS_INLINE bool mutex_has_kind(const pthread_mutex_t *mutex, int kinds) {
    return LOCK_WORD(mutex->__data.__kind) & kinds;
}

ALWAYS_INLINE bool mutex_looks_free(const pthread_mutex_t *mutex) {
    int word = LOCK_WORD(mutex->__data.__lock);
    return !(mutex_has_kind(mutex, MUTEX_HAS_CEILING) ? word & MUTEX_BELOW_CEILING : word);
}

/* Enough to show that nobody waits, but not true of every such mutex. */
ALWAYS_INLINE bool mutex_is_quiet(const pthread_mutex_t *mutex) {
    return (unsigned)LOCK_WORD(mutex->__data.__lock) <= 1;
}

/* Whether the owner's next unlock passes the mutex to a thread that may be waiting. */
ALWAYS_INLINE bool mutex_is_awaited(const pthread_mutex_t *mutex) {
    unsigned word = (unsigned)LOCK_WORD(mutex->__data.__lock);
    if (word <= 1 || LOCK_WORD(mutex->__data.__count) > 1)
        return false;
    if (mutex_has_kind(mutex, MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY))
        return word & FUTEX_WAITERS;
    return (word & MUTEX_BELOW_CEILING) > 1;
}

/* For one who has the lock. The bits above the two flags count readers, waiting ones too. */
ALWAYS_INLINE bool rwlock_is_awaited(const pthread_rwlock_t *lock) {
    unsigned readers = LOCK_WORD(lock->__data.__readers);
    if (!(readers & RWLOCK_WRITE_PHASE))
        return readers & RWLOCK_HAS_WRITER;
    return readers > (RWLOCK_WRITE_PHASE | RWLOCK_HAS_WRITER) ||
           LOCK_WORD(lock->__data.__writers_futex) & RWLOCK_WRITERS_SLEEP;
}

/* The clocks that timed waits accept. They refuse any other even if the lock is free. */
ALWAYS_INLINE bool lock_accepts_clock(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}
