#include "cli/collect_loops.h"

#include "base/notice.h"
#include "base/text.h"
#include "cli/collection.h"
#include "cli/first_run.h"
#include "cli/loop_findings.h"
#include "cli/output.h"
#include "cli/rank.h"
#include "collect/launch.h"
#include "store/journal_parts.h"
#include "store/loop_files.h"
#include "store/result_directory.h"

#include <string.h>
#include <sys/stat.h>

/* The second run has no samples, and counts from start to end. */
static struct collect_options options_of(const struct loop_round *round, char *const *command,
                                         const char *directory) {
    struct collect_options options = collection_options(round->invocation);
    return (struct collect_options){.analysis = options.analysis,
                                    .sources = SOURCE_LOOPS,
                                    .directory = directory,
                                    .unsampled = true,
                                    .command = command,
                                    .loops_segment = round->host.segment,
                                    .interval_ns = options.analysis->default_interval_ns,
                                    .window = {.duration_ns = options.window.duration_ns,
                                               .keep_running = options.window.keep_running},
                                    .follow_children = options.follow_children,
                                    .wait_children = options.wait_children,
                                    .quiet = options.quiet};
}

static struct error *run_and_record(struct loop_round *round, struct collect_options *options,
                                    int *exit_status) {
    bool has_ended = false;
    options->has_ended = &has_ended;
    struct error *error = collect_run(options, exit_status);
    options->has_ended = NULL;
    TRY(error);
    output_ignore_signals();
    collection_mention(loop_findings_record(round, options, has_ended ? *exit_status : -1));
    return NULL;
}

static void conclude(struct loop_round *round, const char *directory) {
    struct result *result = NULL;
    struct error *error = loop_findings_conclude(round, directory, &result);
    if (!error && !round->invocation->quiet)
        collection_mention(collection_print_summary(result));
    collection_mention_unsaved(error ? error : result_save(result), directory);
    result_destroy(result);
}

static struct error *keep_survey(struct error *cause, const char *directory) {
    struct error *error =
        error_create(cause->kind, "%s. The survey is kept in %s", cause->message, directory);
    error_destroy(cause);
    return error;
}

static struct error *count_after_survey(struct loop_round *round, const char *directory,
                                        const struct first_run *first, int *exit_status) {
    if (first->took_input)
        return error_failure("the program read its standard input, which cannot be given to it "
                             "twice; redirect that from a file, or give it again to `sonde collect "
                             "%s --from %s`",
                             round->analysis->name, directory);
    TRY(loop_round_plan(round));
    TRY(loop_files_set_aside(directory));
    if (!round->invocation->quiet)
        notice("second run: %s %zu loop%s", round->choice.watched.count ? "watching" : "counting",
               round->choice.loops.count, round->choice.loops.count == 1 ? "" : "s");
    struct collect_options options = options_of(round, round->invocation->command, directory);
    TRY(run_and_record(round, &options, exit_status));
    conclude(round, directory);
    return NULL;
}

static struct error *run_twice(const struct invocation *invocation, const char *template,
                               int *exit_status) {
    struct collect_options options = collection_options(invocation);
    TRY(launch_check(options.command[0]));
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_create(template, options.analysis->suffix, &directory));
    if (!invocation->quiet)
        notice("the program runs twice: first for the times, then to measure its loops. With "
               "--from SURVEY it runs once");
    options.analysis = analysis_find("survey");
    options.directory = directory;
    struct first_run first;
    TRY(first_run_collect(&options, &first));
    CLEANUP(loop_round_deinit) struct loop_round round = {0};
    TRY(loop_round_init(&round, invocation, directory));
    if (first.was_interrupted) {
        *exit_status = first.exit_status;
        return NULL;
    }
    struct error *error = count_after_survey(&round, directory, &first, exit_status);
    return error ? keep_survey(error, directory) : NULL;
}

static bool is_current_directory(const char *path) {
    struct stat here, there;
    return stat(".", &here) == 0 && stat(path, &there) == 0 && here.st_dev == there.st_dev &&
           here.st_ino == there.st_ino;
}

/* The words last as long as the survey. */
static struct error *recall_command(struct result *survey, char ***command) {
    const char *line = result_fact(survey, FACT_COMMAND);
    const char *place = result_fact(survey, FACT_DIRECTORY);
    *command = text_split_command(&survey->arena, line);
    if (!**command || *result_fact(survey, FACT_ATTACHED_PID) ||
        *result_fact(survey, FACT_IMPORTED_FORMAT))
        return error_usage("%s did not launch its program, so it has no command to repeat; add "
                           "-- PROGRAM [ARG...]",
                           survey->directory);
    if (!is_current_directory(place))
        return error_usage("%s ran `%s` in %s; go there, or add -- PROGRAM [ARG...]",
                           survey->directory, line, place);
    return NULL;
}

static struct error *count_alone(struct loop_round *round, const char *template,
                                 char *const *command, int *exit_status) {
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_create(template, round->analysis->suffix, &directory));
    struct collect_options options = options_of(round, command, directory);
    struct error *error = loop_files_inherit(round->earlier->directory, directory);
    error = error ? error : run_and_record(round, &options, exit_status);
    if (error) {
        loop_files_discard(directory);
        result_directory_discard(directory);
        return error;
    }
    conclude(round, directory);
    return NULL;
}

static struct error *count_rank(struct loop_round *round, const char *template,
                                char *const *command, struct launcher_place place,
                                int *exit_status) {
    CLEANUP(rank_deinit) struct rank rank;
    struct error *error = rank_init(&rank, place, template, round->analysis->suffix);
    struct collect_options options = options_of(round, command, rank.directory);
    options.place = place;
    if (!error && job_files_claim(rank.directory, "inheriting"))
        collection_mention(loop_files_inherit(round->earlier->directory, rank.directory));
    error = error ? error : run_and_record(round, &options, exit_status);
    if (error)
        return rank_give_up(&rank, error, command);
    if (!rank_end(&rank) || journal_parts_being_written(rank.directory))
        return NULL;
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, rank.directory);
    if (rank_claim_conclusion(&rank, parts.list.count))
        conclude(round, rank.directory);
    return NULL;
}

static struct error *run_once(const struct invocation *invocation, const char *template,
                              struct launcher_place place, int *exit_status) {
    AUTO_FREE char *survey = NULL;
    TRY(result_directory_find(invocation->survey_directory, &survey));
    CLEANUP(loop_round_deinit) struct loop_round round = {0};
    TRY(loop_round_init(&round, invocation, survey));
    char **command = invocation->command;
    if (!command)
        TRY(recall_command(round.earlier, &command));
    TRY(loop_round_plan(&round));
    TRY(launch_check(command[0]));
    if (!invocation->command && !invocation->quiet && !place.rank)
        notice("running the survey's command: %s", result_fact(round.earlier, FACT_COMMAND));
    return place.key ? count_rank(&round, template, command, place, exit_status)
                     : count_alone(&round, template, command, exit_status);
}

static bool shapes_the_survey(const struct invocation *invocation) {
    const struct collect_selection *selection = &invocation->selection;
    return invocation->window.start_paused || invocation->window.data_limit_bytes ||
           selection->start_frame || selection->stop_frame || selection->included_tasks.count ||
           selection->excluded_tasks.count;
}

struct error *collect_loops(const struct invocation *invocation, const char *template,
                            struct launcher_place place, int *exit_status) {
    const char *name = invocation->subject;
    if (invocation->target_pid || invocation->target_name)
        return error_usage("%s has to start the program, since loops cannot be counted in one that "
                           "runs already; give -- PROGRAM, or attach with `sonde collect survey`",
                           name);
    if (invocation->sampled_ranks)
        return error_usage("--ranks does not apply to %s, which counts in all ranks; leave it out",
                           name);
    if (invocation->survey_directory && shapes_the_survey(invocation))
        return error_usage("loops are counted over the whole run, so with --from nothing can be "
                           "paused or left out; --duration ends the run early");
    TRY(loop_choice_check(invocation->loops));
    if (invocation->survey_directory)
        return run_once(invocation, template, place, exit_status);
    if (place.key && place.size != 1)
        return error_usage("a rank cannot run twice in one job; launch `sonde collect survey -r "
                           "SURVEY -- PROGRAM` first, and then `sonde collect %s --from SURVEY`",
                           name);
    return run_twice(invocation, template, exit_status);
}
