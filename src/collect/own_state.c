#include "collect/own_state.h"

#include "base/clock.h"
#include "base/macros.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int changed_signals[] = {SIGPIPE, SIGXFSZ, SIGCHLD};

/* Since Linux 6.12 a short slice lets a waking thread run at once, with no larger share. 0 is the
 * default. */
static void set_slice(uint64_t slice_ns) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } scheduling = {sizeof scheduling, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime_ns = slice_ns};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

void own_state_prepare(void) {
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    set_slice(500 * NS_PER_US);
}

void own_state_save(struct own_state *state) {
    sigprocmask(SIG_SETMASK, NULL, &state->mask);
    for (size_t i = 0; i < COUNT_OF(changed_signals); i++)
        sigaction(changed_signals[i], NULL, &state->actions[i]);
    getrlimit(RLIMIT_NOFILE, &state->files);
}

void own_state_restore(const struct own_state *state) {
    set_slice(0);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    setrlimit(RLIMIT_NOFILE, &state->files);
    for (size_t i = 0; i < COUNT_OF(changed_signals); i++)
        sigaction(changed_signals[i], &state->actions[i], NULL);
    sigprocmask(SIG_SETMASK, &state->mask, NULL);
}
