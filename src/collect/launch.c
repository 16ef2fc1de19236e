#include "collect/launch.h"

#include "base/clock.h"
#include "base/file.h"
#include "collect/proc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A terminal sends its signals to the program too. One that a person or a batch system sends to
 * Sonde alone is passed on. */
static const int forwarded_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

struct inherited_state {
    sigset_t mask;
    struct sigaction on_child;
};

static _Noreturn void run_child(char *const *command, int gate,
                                const struct inherited_state *state) {
    char go;
    if (read(gate, &go, 1) == 1) {
        sigaction(SIGCHLD, &state->on_child, NULL);
        sigprocmask(SIG_SETMASK, &state->mask, NULL);
        execvp(command[0], command);
        int failure = errno;
        (void)!write(gate, &failure, sizeof failure);
    }
    _exit(127);
}

/* A reader of the program's output should see its end when the program closes it. */
static void let_go_of_streams(void) {
    CLEANUP(file_close) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
    }
}

struct error *launch_init(struct launch *launch, char *const *command) {
    *launch = (struct launch){.command = command, .gate = -1, .signals = -1};
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded_signals); i++)
        sigaddset(&handled, forwarded_signals[i]);
    struct inherited_state state;
    sigprocmask(SIG_BLOCK, &handled, &state.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &state.on_child);
    /* Orphans come to us, so their CPU time is counted and they can be waited for. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int ends[2];
    launch->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (launch->signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_failure("cannot start %s: %s; raise `ulimit -n`", command[0], strerror(errno));
    launch->gate = ends[0];
    launch->pid = fork();
    if (launch->pid == 0) {
        close(ends[0]);
        run_child(command, ends[1], &state);
    }
    file_close(&ends[1]);
    if (launch->pid < 0)
        return error_failure("cannot start %s: %s; check `ulimit -u`", command[0], strerror(errno));
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    launch->any_children = true;
    return NULL;
}

void launch_deinit(struct launch *launch) {
    if (launch->gate >= 0) {
        file_close(&launch->gate);
        if (launch->pid > 0)
            waitpid(launch->pid, NULL, 0);
    }
    file_close(&launch->signals);
}

static struct error *explain_exec_failure(const char *program, int failure) {
    struct stat status;
    bool exists = stat(program, &status) == 0, is_path = strchr(program, '/');
    if (failure == ENOENT && exists && is_path)
        return error_create(ERROR_NOT_FOUND,
                            "cannot run %s: its interpreter or dynamic linker is missing; check "
                            "its #! line, and that it has no CRLF line ends",
                            program);
    if (failure == ENOENT && exists)
        return error_create(ERROR_NOT_FOUND, "%s is not on PATH; did you mean ./%s?", program,
                            program);
    if (failure == ENOENT || (failure == EACCES && !is_path && !exists))
        return error_create(ERROR_NOT_FOUND, "cannot run %s: %s; check the name", program,
                            is_path ? "there is no such file" : "it is not on PATH");
    if (exists && S_ISDIR(status.st_mode))
        return error_create(ERROR_NOT_EXECUTABLE,
                            "cannot run %s: it is a directory; name the program in it", program);
    return error_create(ERROR_NOT_EXECUTABLE, "cannot run %s: %s; %s", program, strerror(failure),
                        failure == EACCES ? "make it executable with chmod +x"
                                          : "check that it runs without Sonde");
}

struct error *launch_release(struct launch *launch) {
    int failure = 0;
    if (write(launch->gate, "", 1) != 1)
        return error_failure("%s was ended before it began", launch->command[0]);
    if (read(launch->gate, &failure, sizeof failure) > 0)
        return explain_exec_failure(launch->command[0], failure);
    file_close(&launch->gate);
    let_go_of_streams();
    return NULL;
}

static void reap(struct launch *launch) {
    for (;;) {
        siginfo_t child = {0};
        launch->any_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (!child.si_pid)
            return;
        if (child.si_pid == launch->pid) {
            struct proc_status status = {0};
            proc_read_status((uint32_t)launch->pid, &status);
            launch->own_cpu_ns = proc_cpu_ns((uint32_t)launch->pid);
            launch->own_system_ns = status.system_ns;
            launch->exit_status = child.si_status + (child.si_code == CLD_EXITED ? 0 : 128);
            launch->ended = true;
        }
        waitpid(child.si_pid, NULL, 0);
    }
}

void launch_handle_signals(struct launch *launch) {
    struct signalfd_siginfo received;
    while (read(launch->signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGCHLD)
            reap(launch);
        else if (launch->ended)
            launch->interrupted = true;
        else if (received.ssi_code != SI_KERNEL && received.ssi_pid != (uint32_t)launch->pid)
            kill(launch->pid, (int)received.ssi_signo);
    }
}
