#include "arch/abi.h"
#include "base/notice.h"
#include "base/ranges.h"
#include "cli/actions.h"
#include "cli/collect_loops.h"
#include "cli/collection.h"
#include "cli/head_start.h"
#include "cli/output.h"
#include "cli/rank.h"
#include "collect/event_plan.h"
#include "collect/launch.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <signal.h>
#include <unistd.h>

/* `rank` is NULL outside a job. */
static void conclude(struct head_start *head_start, const struct rank *rank,
                     const struct invocation *invocation) {
    struct result *result = NULL;
    struct error *error = head_start_finish(head_start, &result);
    if (!error &&
        (!rank || (finalizer_saw_all(head_start->finalizer) &&
                   rank_claim_conclusion(rank, finalizer_part_count(head_start->finalizer))))) {
        if (invocation->summarize)
            collection_mention(invocation->summarize(result, invocation->summarize_context));
        else if (!invocation->quiet)
            collection_mention(collection_print_summary(result));
        error = result_save(result);
    }
    result_destroy(result);
    collection_mention_unsaved(error, head_start->directory);
}

static bool finalizes(const struct invocation *invocation) {
    return invocation->finalization_mode == FINALIZATION_FULL ||
           invocation->finalization_mode == FINALIZATION_FAST;
}

static void tell_of_deferral(const struct invocation *invocation, const char *directory) {
    if (!invocation->quiet)
        notice("recorded in %s; run 'sonde finalize -r %s' before the program's files change",
               directory, directory);
}

static struct error *collect_alone(const struct invocation *invocation, const char *template,
                                   int *exit_status) {
    struct collect_options options = collection_options(invocation);
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_create(template, options.analysis->suffix, &directory));
    CLEANUP(head_start_deinit) struct head_start head_start = {directory, &invocation->finalize};
    options.directory = directory;
    options.on_spare_time = finalizes(invocation) ? head_start_wake : NULL;
    options.context = &head_start;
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
    if (finalizes(invocation))
        conclude(&head_start, NULL, invocation);
    else
        tell_of_deferral(invocation, directory);
    return NULL;
}

/* A rank does no finalizing ahead: its CPU is the program's, and most ranks never finalize. */
static struct error *collect_rank(const struct invocation *invocation, const char *template,
                                  struct launcher_place place, int *exit_status) {
    struct collect_options options = collection_options(invocation);
    options.place = place;
    options.sampled_ranks = invocation->sampled_ranks;
    options.unsampled = options.sampled_ranks && !ranges_contain(options.sampled_ranks, place.rank);
    if (options.unsampled)
        options.sources &= SOURCE_MPI | SOURCE_MPI_TRACE;
    /* The launcher ends a job at its first failure, so no rank could remove the directory. */
    if (options.command)
        TRY(launch_check(options.command[0]));

    CLEANUP(rank_deinit) struct rank rank;
    struct error *error = rank_init(&rank, place, template, options.analysis->suffix);
    options.directory = rank.directory;
    if (!error)
        error = collect_run(&options, exit_status);
    if (error)
        return rank_give_up(&rank, error, options.command);

    output_ignore_signals();
    if (!rank_end(&rank))
        return NULL;
    CLEANUP(head_start_deinit)
    struct head_start head_start = {rank.directory, &invocation->finalize};
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, rank.directory);
    if (finalizes(invocation))
        conclude(&head_start, &rank, invocation);
    else if (rank_claim_conclusion(&rank, parts.list.count))
        tell_of_deferral(invocation, rank.directory);
    return NULL;
}

static struct error *check_events(const struct invocation *invocation) {
    if (invocation->event_config && invocation->sampler == SAMPLER_TIMER)
        return error_usage("event-config needs perf; leave out --sampler timer");
    CLEANUP(event_plan_deinit) struct event_plan plan;
    return event_plan_init(&plan, invocation->event_config, 0);
}

struct error *action_collect(const struct invocation *invocation, int *exit_status) {
    if (!ABI_HAS_DECODER && analyses[invocation->subject_index].needs_decoder)
        return error_failure("%s reads the program's machine code, which Sonde can do for x86 but "
                             "not for " ABI_NAME
                             "; collect hotspots here, or %s on an x86-64 machine",
                             invocation->subject, invocation->subject);
    TRY(check_events(invocation));
    const char *template =
        invocation->result_directory ? invocation->result_directory : RESULT_DEFAULT_TEMPLATE;
    struct launcher_place place = launcher_take_place();
    if (invocation->exact_block_size && !(collection_options(invocation).sources & SOURCE_HEAP) &&
        !place.rank)
        notice("mem-object-size-min-thres has no effect on %s; it is for memory-consumption and "
               "memory-access",
               invocation->subject);
    if (analyses[invocation->subject_index].second_run)
        return collect_loops(invocation, template, place, exit_status);
    if (invocation->sampled_ranks && (!place.key || !invocation->command))
        return error_usage("--ranks chooses among the ranks that a launcher starts under Sonde; "
                           "write `mpirun ... sonde collect %s --ranks %s -- PROGRAM`",
                           invocation->subject, invocation->sampled_ranks);
    return place.key ? collect_rank(invocation, template, place, exit_status)
                     : collect_alone(invocation, template, exit_status);
}
