/* The program that `sonde serve` becomes. See action_serve.c. */
#include "base/spelling.h"
#include "cli/cli.h"
#include "cli/grammar.h"

static struct error *check_combination(const struct server_options *wanted) {
    if (wanted->key_path && !wanted->certificate_path)
        return error_usage("--tls-certificate-key needs its certificate; add --tls-certificate");
    const char *other = wanted->data_directory     ? "the data directory"
                        : wanted->enable_profiling ? "--enable-server-profiling"
                        : wanted->reset_passphrase ? "--reset-passphrase"
                                                   : NULL;
    if (wanted->open_result && other)
        return error_usage("--open only shows one result, with no passphrase; leave out either it "
                           "or %s",
                           other);
    return NULL;
}

static struct run_knob knob_at(size_t index) {
    if (index >= knob_count)
        return (struct run_knob){0};
    return (struct run_knob){knobs[index].name, knobs[index].value_name, knobs[index].summary};
}

static struct error *serve(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    if (invocation->action->bit != ACTION_SERVE)
        return error_usage("this program only serves; run 'sonde %s'", invocation->action->name);
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct server_options wanted = invocation->server;
    wanted.knob_at = knob_at;
    if (invocation->subject && wanted.data_directory)
        return error_usage("the data directory is given twice, as '%s' and '%s'; keep one",
                           invocation->subject, wanted.data_directory);
    if (invocation->subject)
        wanted.data_directory = spelling_path(&arena, invocation->subject);
    TRY(check_combination(&wanted));
    return server_run(&wanted);
}

int main(int count, char **arguments) {
    return cli_run_with(count > 0 ? arguments + 1 : arguments, serve);
}
