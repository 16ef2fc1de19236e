#include "cli/cli.h"

#include "base/notice.h"
#include "cli/grammar.h"
#include "cli/help.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2,
    /* As env(1) has them, so that they stand apart from the statuses of most programs. */
    STATUS_LAUNCHER_FAILURE = 125,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

static int exit_status_of(const struct error *error, const struct action *action) {
    if (!action || !action->launches)
        return error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILURE;
    if (error->kind == ERROR_NOT_FOUND)
        return STATUS_NOT_FOUND;
    return error->kind == ERROR_NOT_EXECUTABLE ? STATUS_NOT_EXECUTABLE : STATUS_LAUNCHER_FAILURE;
}

/* If Sonde starts with a standard stream closed, the next file to be opened takes its number, and
 * messages end up in that file. The stand-ins cannot be written, and a program does not get them.
 */
void cli_occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
            return;
}

int cli_run_with(char *const *words, action_function *run) {
    cli_occupy_closed_streams();
    if (!words[0]) {
        help_print_overview(stderr);
        return STATUS_USAGE;
    }
    CLEANUP(invocation_deinit) struct invocation invocation = {0};
    int exit_status = 0;
    struct error *error = invocation_parse(&invocation, words);
    if (!error)
        error = (run ? run : invocation.action->run)(&invocation, &exit_status);
    if (error) {
        notice("%s", error->message);
        exit_status = exit_status_of(error, invocation.action);
        error_destroy(error);
    }
    return exit_status;
}

int cli_run(char *const *words) {
    return cli_run_with(words, NULL);
}
