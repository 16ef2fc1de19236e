#include "base/notice.h"
#include "cli/actions.h"
#include "cli/head_start.h"
#include "cli/output.h"
#include "store/result_directory.h"

#include <signal.h>
#include <unistd.h>

/* Standard error has no buffer, so the summary is composed first and written in one piece. */
static struct error *print_summary(const struct result *result) {
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    struct report_request request = {.style = report_style_detect(stderr)};
    struct error *error = report_run(result, &request, memory ? memory : stderr);
    if (memory && fclose(memory) == 0)
        fwrite(text, 1, size, stderr);
    return error;
}

/* Once the program has run, Sonde's troubles no longer change the exit status. */
static void mention(struct error *error) {
    if (error)
        notice("%s", error->message);
    error_destroy(error);
}

static void conclude(struct head_start *head_start, bool quiet) {
    struct result *result = NULL;
    struct error *error = head_start_finish(head_start, &result);
    if (!error) {
        if (!quiet)
            mention(print_summary(result));
        error = result_save(result);
        result_destroy(result);
    }
    if (error)
        notice("%s. What was recorded is kept; 'sonde finalize -r %s' tries again", error->message,
               head_start->directory);
    error_destroy(error);
}

struct error *action_collect(const struct invocation *invocation, int *exit_status) {
    const struct analysis *analysis = &analyses[invocation->subject_index];
    const char *template = invocation->result_directory;
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_create(template ? template : RESULT_DEFAULT_TEMPLATE, analysis->suffix,
                                &directory));

    bool finalizes = invocation->finalization_mode == FINALIZATION_FULL ||
                     invocation->finalization_mode == FINALIZATION_FAST;
    CLEANUP(head_start_deinit) struct head_start head_start = {directory, &invocation->finalize};
    struct collect_options options = {
        .analysis = analysis,
        .sources = (analysis->sources | invocation->added_sources) & ~invocation->removed_sources,
        .directory = directory,
        .command = invocation->command,
        .target_pid = invocation->target_pid,
        .target_name = invocation->target_name,
        .sampler = invocation->sampler,
        .window = invocation->window,
        .selection = invocation->selection,
        .quiet = invocation->quiet,
        .interval_ns =
            invocation->interval_ns ? invocation->interval_ns : analysis->default_interval_ns,
        .follow_children = !invocation->no_follow_child,
        .wait_children = invocation->wait_children,
        .on_spare_time = finalizes ? head_start_wake : NULL,
        .context = &head_start,
    };
    struct error *error = collect_run(&options, exit_status);
    if (error) {
        result_directory_discard(directory);
        return error;
    }

    output_ignore_signals();
    /* Leaves the line on which the terminal may have shown ^C. */
    if (!invocation->quiet && (!invocation->command || *exit_status == 128 + SIGINT) &&
        isatty(STDERR_FILENO))
        fputc('\n', stderr);
    if (finalizes)
        conclude(&head_start, invocation->quiet);
    else if (!invocation->quiet)
        notice("recorded in %s; run 'sonde finalize -r %s' before the program's files change",
               directory, directory);
    return NULL;
}
