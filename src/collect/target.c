#include "collect/target.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/notice.h"
#include "track/proc_files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TERMINATION_WAIT_NS (5 * NS_PER_S)

/* A terminal sends its signals to the program too. One that a person or a batch system sends to
 * Sonde alone is passed on. */
static const int forwarded_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

struct error *target_init(struct target *target) {
    *target = (struct target){0};
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGURG); /* with which the runtime wakes us */
    for (size_t i = 0; i < COUNT_OF(forwarded_signals); i++)
        sigaddset(&handled, forwarded_signals[i]);
    sigprocmask(SIG_BLOCK, &handled, &target->original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &target->original_on_child);
    target->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (target->signals < 0)
        return error_failure("cannot watch for signals: %s; raise `ulimit -n`", strerror(errno));
    return NULL;
}

void target_deinit(struct target *target) {
    if (target->byte_counts)
        fclose(target->byte_counts);
    target->byte_counts = NULL;
    if (target->signals < 0)
        return;
    struct signalfd_siginfo stale;
    while (read(target->signals, &stale, sizeof stale) > 0)
        continue;
    file_close(&target->signals);
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
}

void target_count_bytes(struct target *target) {
    AUTO_FREE char *path = memory_format("/proc/%d/io", target->pid);
    target->byte_counts = fopen(path, "re");
}

static void read_byte_counts(struct target *target) {
    char line[64];
    uint64_t *counts[] = {&target->read_bytes, &target->written_bytes};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (target->byte_counts && fgets(line, sizeof line, target->byte_counts))
            *counts[i] = strtoull(line + strcspn(line, " "), NULL, 10);
}

static void reap(struct target *target) {
    for (;;) {
        siginfo_t child = {0};
        target->any_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (!child.si_pid)
            return;
        if (child.si_pid == target->pid) {
            struct proc_status status = {0};
            proc_read_status((uint32_t)target->pid, &status);
            target->own_cpu_ns = proc_cpu_ns((uint32_t)target->pid);
            target->own_system_ns = status.system_ns;
            target->exit_status = child.si_status + (child.si_code == CLD_EXITED ? 0 : 128);
            read_byte_counts(target);
            target->ended = true;
        }
        waitpid(child.si_pid, NULL, 0);
    }
}

/* A blocked signal is queued even where nohup has set it to be ignored. */
static bool is_ignored_hangup(uint32_t number) {
    struct sigaction action;
    return number == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 &&
           action.sa_handler == SIG_IGN;
}

void target_handle_signals(struct target *target) {
    struct signalfd_siginfo received;
    while (read(target->signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGURG)
            continue;
        if (received.ssi_signo == SIGCHLD)
            reap(target);
        else if (target->ended || target->attached)
            target->interrupted |= !is_ignored_hangup(received.ssi_signo);
        else if (received.ssi_code != SI_KERNEL && received.ssi_pid != (uint32_t)target->pid)
            kill(target->pid, (int)received.ssi_signo);
    }
}

void target_terminate(struct target *target) {
    if (target->attached || target->ended)
        return;
    kill(target->pid, SIGTERM);
    kill(target->pid, SIGCONT);
    uint64_t deadline_ns = clock_now_ns() + TERMINATION_WAIT_NS;
    while (!target->ended && clock_now_ns() < deadline_ns) {
        poll(&(struct pollfd){target->signals, POLLIN}, 1, 100);
        target_handle_signals(target);
    }
    if (!target->ended)
        notice("process %d was sent SIGTERM and still runs; it is no longer profiled", target->pid);
}
