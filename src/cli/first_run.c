#include "cli/first_run.h"

#include "base/notice.h"
#include "collect/input_watch.h"
#include "store/result_directory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* In memory that the child shares. */
struct child_error {
    enum error_kind kind;
    char message[4092]; /* empty if there was none */
};

static const int handled_signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

static _Noreturn void run_child(const struct collect_options *options, struct child_error *shared) {
    int status = 0;
    struct error *error = collect_run(options, &status);
    if (error) {
        shared->kind = error->kind;
        snprintf(shared->message, sizeof shared->message, "%s", error->message);
    }
    _exit(status);
}

static bool asks_to_end(int number) {
    struct sigaction action;
    return number != SIGUSR1 && number != SIGUSR2 && sigaction(number, NULL, &action) == 0 &&
           action.sa_handler != SIG_IGN;
}

/* A terminal's signals reach the child by themselves. */
static void await_child(pid_t child, const sigset_t *handled, struct first_run *outcome) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        if (sigwaitinfo(handled, &received) < 0 || received.si_signo == SIGCHLD)
            continue;
        outcome->was_interrupted |= asks_to_end(received.si_signo);
        if (received.si_code != SI_KERNEL)
            kill(child, received.si_signo);
    }
    outcome->was_interrupted |= WIFSIGNALED(status);
    outcome->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Returns 0 or an errno. */
static int run_in_child(const struct collect_options *options, struct child_error *shared,
                        struct first_run *outcome) {
    sigset_t handled, mask;
    struct sigaction on_child;
    sigemptyset(&handled);
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++)
        sigaddset(&handled, handled_signals[i]);
    sigprocmask(SIG_BLOCK, &handled, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    pid_t child = fork();
    int failure = child < 0 ? errno : 0;
    if (child > 0)
        await_child(child, &handled, outcome);
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (child == 0)
        run_child(options, shared);
    return failure;
}

static struct error *collect_in_child(const struct collect_options *options,
                                      struct first_run *outcome) {
    *outcome = (struct first_run){0};
    CLEANUP(input_watch_deinit) struct input_watch input;
    input_watch_init(&input);
    struct child_error *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_failure("cannot start the survey: %s; check `ulimit -v`", strerror(errno));
    int failure = run_in_child(options, shared, outcome);
    struct error *error = NULL;
    if (failure)
        error = error_failure("cannot start the survey: %s; check `ulimit -u`", strerror(failure));
    else if (*shared->message)
        error = error_create(shared->kind, "%s", shared->message);
    munmap(shared, sizeof *shared);
    outcome->took_input = !input_watch_rewind(&input);
    return error;
}

struct error *first_run_collect(const struct collect_options *options, struct first_run *outcome) {
    struct error *error = collect_in_child(options, outcome);
    if (error)
        result_directory_discard(options->directory);
    else if (outcome->was_interrupted)
        notice("interrupted, so there is no second run. The survey is kept in %s",
               options->directory);
    return error;
}
