/* Waits for time to pass, for a signal or for a child; and the jumps that leave a wait. */
#include "runtime/waits/wait.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

WRAP_CALL(unsigned, sleep, (unsigned seconds), (seconds), WAIT_SLEEP, 0, true)
WRAP_CALL(int, usleep, (unsigned microseconds), (microseconds), WAIT_SLEEP, 0, true)
WRAP_CALL(int, nanosleep, (const struct timespec *time, struct timespec *rest), (time, rest),
          WAIT_SLEEP, 0, true)
WRAP_CALL(int, clock_nanosleep,
          (clockid_t clock, int flags, const struct timespec *time, struct timespec *rest),
          (clock, flags, time, rest), WAIT_SLEEP, 0, true)
WRAP_CALL(int, thrd_sleep, (const struct timespec *time, struct timespec *rest), (time, rest),
          WAIT_SLEEP, 0, true)

WRAP_CALL(int, pause, (void), (), WAIT_SIGNAL, 0, true)
WRAP_CALL(int, sigsuspend, (const sigset_t *mask), (mask), WAIT_SIGNAL, 0, true)
WRAP_CALL(int, sigwait, (const sigset_t *set, int *number), (set, number), WAIT_SIGNAL, 0, true)
WRAP_CALL(int, sigwaitinfo, (const sigset_t *set, siginfo_t *details), (set, details), WAIT_SIGNAL,
          0, true)
WRAP_CALL(int, sigtimedwait,
          (const sigset_t *set, siginfo_t *details, const struct timespec *timeout),
          (set, details, timeout), WAIT_SIGNAL, 0, true)

WRAP_CALL(pid_t, wait, (int *status), (status), WAIT_CHILD, 0, true)
WRAP_CALL(pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options), WAIT_CHILD,
          0, !(options & WNOHANG))
WRAP_CALL(int, waitid, (idtype_t type, id_t id, siginfo_t *details, int options),
          (type, id, details, options), WAIT_CHILD, 0, !(options & WNOHANG))
WRAP_CALL(pid_t, wait3, (int *status, int options, struct rusage *usage), (status, options, usage),
          WAIT_CHILD, 0, !(options & WNOHANG))
WRAP_CALL(pid_t, wait4, (pid_t pid, int *status, int options, struct rusage *usage),
          (pid, status, options, usage), WAIT_CHILD, 0, !(options & WNOHANG))
WRAP_CALL(int, system, (const char *command), (command), WAIT_CHILD, 0, true)
WRAP_CALL(int, pclose, (FILE * stream), (stream), WAIT_CHILD, 0, true)

#define WRAP_JUMP(name)                                                                            \
    WRAPPER(void, name, void *target, int value) {                                                 \
        wait_abandon();                                                                            \
        NEXT(name)(target, value);                                                                 \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)
