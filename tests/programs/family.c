/* Usage: family threads|fork|vfork|posix_spawn|exec|orphan [FILE]
 * Works in `parent_work`, and in another thread, process or image. Truth is total CPU seconds. */
#include "truth.h"
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORK(name, duration)                                                                       \
    OUTLINE void name(void) {                                                                      \
        double total = 0;                                                                          \
        TIMED(total, SPIN_FOR(duration));                                                          \
        truth(#name, total);                                                                       \
        fflush(stdout);                                                                            \
    }

WORK(parent_work, 0.1)
WORK(child_work, 0.2)
WORK(first_work, 0.15)
WORK(second_work, 0.1)

static void *second_thread(void *unused) {
    prctl(PR_SET_NAME, "second");
    second_work();
    return unused;
}

/* Starts the second, so that one thread is not the main thread's own child. */
static void *first_thread(void *unused) {
    pthread_t second;
    prctl(PR_SET_NAME, "first");
    pthread_create(&second, NULL, second_thread, NULL);
    first_work();
    pthread_join(second, NULL);
    return unused;
}

static void start_child(const char *mode, char **command) {
    pid_t child;
    if (strcmp(mode, "fork") == 0 && fork() == 0) {
        child_work();
        _exit(0);
    }
    if (strcmp(mode, "vfork") == 0 && vfork() == 0) {
        execv(command[0], command);
        _exit(1);
    }
    if (strcmp(mode, "posix_spawn") == 0)
        posix_spawn(&child, command[0], NULL, NULL, command, (char *[]){NULL});
}

/* The orphan leaves the session, and works only once the launched process has gone, and the
 * file, if any, has come. */
static void leave_orphan(const char *file) {
    int parent_lives[2];
    if (pipe(parent_lives) != 0 || fork() != 0)
        return;
    setsid();
    if (fork() == 0) {
        char byte;
        close(parent_lives[1]);
        if (read(parent_lives[0], &byte, 1) != 0)
            _exit(1);
        alarm(60);
        do
            usleep(50000);
        while (file && access(file, F_OK) != 0);
        child_work();
    }
    _exit(0);
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    char *command[] = {argv[0], "child", NULL};
    if (strcmp(mode, "child") == 0) {
        child_work();
        return 0;
    }
    pthread_t first;
    int threaded = strcmp(mode, "threads") == 0;
    if (threaded)
        pthread_create(&first, NULL, first_thread, NULL);
    if (strcmp(mode, "orphan") == 0)
        leave_orphan(argv[2]);
    start_child(mode, command);
    parent_work();
    if (strcmp(mode, "exec") == 0)
        execv(command[0], command);
    if (threaded)
        pthread_join(first, NULL);
    wait(NULL);
    return 0;
}
