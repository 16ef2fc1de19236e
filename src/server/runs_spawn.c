/* posix_spawn can change the directory and close all files only from glibc 2.34 on, and clusters
 * run 2.28. The server has threads, so the child takes no lock and allocates nothing. */
#include "server/runs_spawn.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool close_files_on_exec(void) {
    CLEANUP(file_close) int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dirent64 entries[16];
    long size = -1;
    while (folder >= 0 && (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            int descriptor = (int)strtol(entry->d_name, NULL, 10);
            if (descriptor > STDERR_FILENO)
                fcntl(descriptor, F_SETFD, FD_CLOEXEC);
            at += entry->d_reclen;
        }
    }
    return size == 0;
}

/* sigaction would refuse the C library's own signals, which might then stay ignored. */
static void reset_signals(void) {
    static const uint64_t default_action[4] = {0};
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void run_child(const struct spawn *spawn, int report) {
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0 && setsid() >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(spawn->output, STDOUT_FILENO) >= 0 && dup2(spawn->output, STDERR_FILENO) >= 0 &&
        close_files_on_exec() && chdir(spawn->directory) == 0) {
        reset_signals();
        execve(spawn->command[0], (char *const *)spawn->command, (char *const *)spawn->environment);
    }
    int failure = errno;
    (void)!write(report, &failure, sizeof failure);
    _exit(127);
}

int spawn_start(const struct spawn *spawn, pid_t *pid) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    *pid = fork();
    if (*pid == 0)
        run_child(spawn, ends[1]);
    int failure = *pid < 0 ? errno : 0;
    file_close(&ends[1]);
    if (TEMP_FAILURE_RETRY(read(ends[0], &failure, sizeof failure)) > 0)
        waitpid(*pid, NULL, 0);
    file_close(&ends[0]);
    return failure;
}
