/* The events of waits. Their operands are:
 *
 *   STREAM_WAIT_BEGIN   the object, and the enum wait_kind. The site is the waiter's.
 *   STREAM_WAIT_END     the enum wait_outcome.
 *   STREAM_RELEASE      the object: a lock that others were waiting for. The site is the holder's,
 *                       and the stamp is from before the release.
 *   STREAM_OBJECT_MADE  the object, and the enum wait_kind. The site is the maker's.
 *   STREAM_HELD_LOCKS   the block that holds this thread's struct held_locks.
 *
 * A wait lasts until its end, or until the next begins: a jump or a cancellation has then left it.
 * One of OpenMP's ends only by WAIT_OPENMP_DONE or the next of OpenMP's, and other waits within it
 * are its runtime's, and ignored. */
#pragma once

#include "wire/call_site.h"

enum wait_kind {
    /* The object is an address: */
    WAIT_MUTEX,
    WAIT_READ_LOCK,
    WAIT_WRITE_LOCK,
    WAIT_SPIN_LOCK,
    WAIT_ONCE,
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_BARRIER,
    WAIT_FUTEX,
    /* A descriptor: */
    WAIT_INPUT,
    WAIT_OUTPUT,
    /* Nothing: */
    WAIT_POLL,
    WAIT_SLEEP,
    WAIT_JOIN,
    WAIT_CHILD,
    WAIT_SIGNAL,
    /* OpenMP's. An address, which for an unnamed critical section may be 0: */
    WAIT_FIRST_OPENMP,
    WAIT_OPENMP_CRITICAL = WAIT_FIRST_OPENMP,
    WAIT_OPENMP_LOCK,
    WAIT_OPENMP_ORDERED,
    WAIT_OPENMP_ATOMIC,
    /* Nothing: */
    WAIT_OPENMP_BARRIER, /* any barrier of a team, that at the end of its region too */
    WAIT_OPENMP_TASKS,
    WAIT_OPENMP_IDLE, /* a worker between regions */
    WAIT_KIND_COUNT,
};

enum wait_outcome {
    WAIT_DONE,
    WAIT_NOT_BLOCKED, /* the call worked all the while, so it was no wait after all */
    WAIT_OPENMP_DONE,
};

#define HELD_LOCK_LIMIT 64

/* The locks that a thread has now, which the collector reads when the run ends. */
struct held_locks {
    uint32_t count; /* locks past the limit are not listed; a recursive one is, each time */
    struct held_lock {
        uint64_t object;
        uint64_t return_address; /* of the call that took it */
    } locks[HELD_LOCK_LIMIT];
};
