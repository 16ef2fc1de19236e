/* Misuses sonde.h in the way that the first argument names, and exits with status 7. */
#include "truth.h"

#include <errno.h>
#include <signal.h>
#include <sonde.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *misuse = "";
static double task_s = 0.005;

static void task(const char *name) {
    errno = EDOM;
    sonde_task_begin(name);
    if (errno != EDOM)
        abort();
    SPIN_FOR(task_s);
    sonde_task_end();
}

__attribute__((constructor)) static void before_main(int count, char **arguments) {
    misuse = count > 1 ? arguments[1] : "";
    if (!strcmp(misuse, "moments") || !strcmp(misuse, "sampled"))
        task_s = 20 * tick_seconds();
    if (!strcmp(misuse, "moments"))
        task("before main");
}

__attribute__((destructor)) static void after_main(void) {
    if (!strcmp(misuse, "moments"))
        task("destructor");
}

static void at_exit(void) {
    task("at exit");
}

static void odd_moments(const char *program) {
    atexit(at_exit);
    sonde_task_begin("forking");
    pid_t child = fork();
    sonde_task_end();
    if (!child) {
        task("after fork");
        execl(program, program, "sampled", "after exec", NULL);
        _exit(1);
    }
    waitpid(child, NULL, 0);
}

static void unbalanced(void) {
    for (int i = 0; i < 3; i++)
        sonde_task_end();
    sonde_frame_end();
    task("whole");
    for (int i = 0; i < 1000; i++)
        sonde_task_begin("open");
    SPIN_FOR(0.02);
}

static void bad_names(void) {
    static char long_name[1 << 20];
    for (size_t i = 0; i + 3 < sizeof long_name; i += 3)
        strcpy(long_name + i, "\xe2\x82\xac"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    const char *names[] = {NULL, "", long_name, "bad\xff\xfe"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        sonde_thread_name(names[i]);
        sonde_mark(names[i]);
        task(names[i]);
    }
}

static volatile sig_atomic_t handled;

static void in_handler(int number) {
    handled++;
    (void)number;
    SONDE_TASK("handler");
}

static void interrupted(void) {
    /* A first call that still had to load the runtime could deadlock with the handler's. */
    unsetenv("SONDE_RUNTIME");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 500000; i++) {
        SONDE_TASK("interrupted");
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    truth("handled", handled);
}

int main(int count, char **arguments) {
    if (!strcmp(misuse, "moments"))
        odd_moments(arguments[0]);
    if (!strcmp(misuse, "unbalanced"))
        unbalanced();
    if (!strcmp(misuse, "bad-names"))
        bad_names();
    if (!strcmp(misuse, "signals"))
        interrupted();
    if (!strcmp(misuse, "endless")) {
        SONDE_TASK("endless");
        sleep(60);
    }
    for (int i = 0; !strcmp(misuse, "numbered") && i < 300000; i++) {
        char name[32];
        snprintf(name, sizeof name, "item %d", i);
        sonde_mark(name);
        SONDE_TASK(name);
    }
    for (int i = 2; i < count; i++) {
        sonde_thread_name(arguments[i]);
        sonde_mark(arguments[i]);
        task(arguments[i]);
    }
    puts("unharmed");
    return 7;
}
