#include "collect/launch.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_child(const struct target *target, char *const *command,
                                char *const *environment, int gate) {
    char go;
    if (read(gate, &go, 1) == 1) {
        sigaction(SIGCHLD, &target->original_on_child, NULL);
        sigprocmask(SIG_SETMASK, &target->original_mask, NULL);
        execvpe(command[0], command, environment);
        int failure = errno;
        (void)!write(gate, &failure, sizeof failure);
    }
    _exit(127);
}

struct error *launch_init(struct launch *launch, struct target *target, char *const *command,
                          char *const *environment) {
    *launch = (struct launch){.program = command[0], .gate = -1};
    /* Orphans come to us, so their CPU time is counted and they can be waited for. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_failure("cannot start %s: %s; raise `ulimit -n`", command[0], strerror(errno));
    launch->gate = ends[0];
    launch->pid = fork();
    if (launch->pid == 0) {
        close(ends[0]);
        run_child(target, command, environment, ends[1]);
    }
    file_close(&ends[1]);
    if (launch->pid < 0)
        return error_failure("cannot start %s: %s; check `ulimit -u`", command[0], strerror(errno));
    target->pid = launch->pid;
    target->any_children = true;
    return NULL;
}

void launch_deinit(struct launch *launch) {
    if (launch->gate < 0)
        return;
    file_close(&launch->gate);
    if (launch->pid > 0)
        waitpid(launch->pid, NULL, 0);
}

/* A reader of the program's output should see its end when the program closes it. */
static void let_go_of_streams(void) {
    CLEANUP(file_close) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
    }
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
        return error_failure("%s was ended before it began", launch->program);
    if (read(launch->gate, &failure, sizeof failure) > 0)
        return explain_exec_failure(launch->program, failure);
    file_close(&launch->gate);
    let_go_of_streams();
    return NULL;
}

struct error *launch_check(const char *program) {
    if (strchr(program, '/'))
        return access(program, X_OK) == 0 ? NULL : explain_exec_failure(program, errno);
    for (const char *rest = getenv("PATH"); rest;) {
        int length = (int)strcspn(rest, ":");
        AUTO_FREE char *path = memory_format("%.*s%s%s", length, rest, length ? "/" : "", program);
        if (access(path, F_OK) == 0)
            break;
        if (!rest[length])
            return explain_exec_failure(program, ENOENT);
        rest += length + 1;
    }
    return NULL;
}

struct error *launch_in_place(char *const *command) {
    execvp(command[0], command);
    return explain_exec_failure(command[0], errno);
}
