/* Waits for other threads that involve no lock: semaphores, barriers, once, joins and futexes. */
#include "runtime/waits/lock_state.h"
#include "runtime/waits/wait.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/syscall.h>

/* A try would not be a point of cancellation, as a wait is, nor check the deadline. */
static bool is_taken(sem_t *semaphore) {
    int value = 0;
    sem_getvalue(semaphore, &value);
    return value <= 0;
}

WRAPPER(int, sem_init, sem_t *semaphore, int is_shared, unsigned value) {
    return wait_note_made(NEXT(sem_init)(semaphore, is_shared, value), WAIT_SEMAPHORE, semaphore,
                          PROBE_CALLER);
}

WRAP_CALL(int, sem_wait, (sem_t * semaphore), (semaphore), WAIT_SEMAPHORE, semaphore,
          is_taken(semaphore))
WRAP_CALL(int, sem_timedwait, (sem_t * semaphore, const struct timespec *deadline),
          (semaphore, deadline), WAIT_SEMAPHORE, semaphore, is_taken(semaphore))
WRAP_CALL(int, sem_clockwait, (sem_t * semaphore, clockid_t clock, const struct timespec *deadline),
          (semaphore, clock, deadline), WAIT_SEMAPHORE, semaphore, is_taken(semaphore))

WRAPPER(int, pthread_barrier_init, pthread_barrier_t *barrier,
        const pthread_barrierattr_t *attributes, unsigned count) {
    return wait_note_made(NEXT(pthread_barrier_init)(barrier, attributes, count), WAIT_BARRIER,
                          barrier, PROBE_CALLER);
}

/* The C library's serial thread is the last to arrive. */
WRAPPER(int, pthread_barrier_wait, pthread_barrier_t *barrier) {
    struct wait wait = wait_begin(WAIT_BARRIER, barrier, PROBE_CALLER);
    int result = NEXT(pthread_barrier_wait)(barrier);
    wait_end(wait, result == 0);
    return result;
}

WRAP_CALL(int, pthread_once, (int *once, void (*function)(void)), (once, function), WAIT_ONCE, once,
          LOCK_WORD(*once) & ONCE_IS_RUNNING)
WRAPPER(void, call_once, int *once, void (*function)(void)) {
    __auto_type next = NEXT(call_once);
    if (LOCK_WORD(*once) & ONCE_IS_RUNNING) {
        struct wait wait = wait_begin_call(WAIT_ONCE, (uintptr_t)once, PROBE_CALLER);
        next(once, function);
        wait_end_call(wait);
    } else {
        next(once, function);
    }
}

WRAP_CALL(int, pthread_join, (pthread_t thread, void **value), (thread, value), WAIT_JOIN, 0, true)
WRAP_CALL(int, pthread_timedjoin_np,
          (pthread_t thread, void **value, const struct timespec *deadline),
          (thread, value, deadline), WAIT_JOIN, 0, true)
WRAP_CALL(int, pthread_clockjoin_np,
          (pthread_t thread, void **value, clockid_t clock, const struct timespec *deadline),
          (thread, value, clock, deadline), WAIT_JOIN, 0, true)
WRAP_CALL(int, thrd_join, (pthread_t thread, int *value), (thread, value), WAIT_JOIN, 0, true)

static bool futex_waits(long operation) {
    int command = (int)operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
           command == FUTEX_WAIT_REQUEUE_PI;
}

static long wait_on_futex(const void *caller, long word, long operation, long c, long d, long e,
                          long f);

/* C++ and Rust wait through this. Any other call is passed on by a jump, since it may return twice
 * or on another stack. Like the C library, this reads six arguments whatever their number. */
WRAPPER(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_futex && futex_waits(b))
        return wait_on_futex(PROBE_CALLER, a, b, c, d, e, f);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}

__attribute__((noinline)) static long wait_on_futex(const void *caller, long word, long operation,
                                                    long c, long d, long e, long f) {
    WAIT_END_ON_UNWINDING();
    struct wait wait = wait_open(WAIT_FUTEX, (uintptr_t)word, caller);
    long result = NEXT(syscall)(SYS_futex, word, operation, c, d, e, f);
    wait_end(wait, result >= 0 || errno == ETIMEDOUT || errno == EINTR);
    return result;
}
