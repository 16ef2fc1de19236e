#include "cli/loop_round.h"

#include "instrument/original.h"
#include "store/journal_parts.h"
#include "store/loop_files.h"
#include "store/result_directory.h"

#include <unistd.h>

#define ENOUGH_PERCENT 93

struct error *loop_round_init(struct loop_round *round, const struct invocation *invocation,
                              const char *directory) {
    static const struct finalize_options plain = {0};
    round->invocation = invocation;
    round->analysis = &analyses[invocation->subject_index];
    if (journal_parts_being_written(directory))
        return error_failure("%s is still being collected; wait for its end", directory);
    CLEANUP(vector_deinit) loop_file_vector files = loop_files_list(directory);
    round->number = files.count ? vector_last(&files)->round + 1 : 1;
    AUTO_FREE char *database = memory_format("%s/" RESULT_DATABASE_NAME, directory);
    bool is_finalized = access(database, F_OK) == 0;
    return finalize_open(directory, is_finalized ? &plain : &invocation->finalize, &round->earlier);
}

void loop_round_deinit(struct loop_round *round) {
    loop_host_deinit(&round->host);
    loop_choice_deinit(&round->choice);
    survey_deinit(&round->survey);
    if (round->profile.result)
        profile_deinit(&round->profile);
    result_destroy(round->earlier);
}

static struct error *check_something_is_copied(const struct loop_round *round) {
    const struct instrument_plan *plan = &round->host.plan;
    if (plan->subjects.count)
        return NULL;
    const struct instrument_refusal *first = plan->refusals.items;
    uint32_t function = plan->map->functions.items[first->function].function;
    return error_failure("none of the chosen loops can be measured; %s has to be left alone: %s",
                         round->earlier->functions.items[function].name, first->reason);
}

static struct error *choose_and_copy(struct loop_round *round, const bool *is_refused) {
    TRY(loop_choice_init(&round->choice, &round->survey, round->invocation->loops,
                         loop_round_watches(round), is_refused));
    if (loop_round_seeks_roofs(round))
        loop_choice_watch_innermost(&round->choice, &round->survey.source);
    struct instrument_request request = {
        &round->survey.source.map, round->choice.functions, round->choice.watched,
        &round->invocation->finalize.search_directories, loop_round_seeks_roofs(round)};
    TRY(loop_host_init(&round->host, &request));
    return check_something_is_copied(round);
}

/* Whether a second plan, with more loops, is worth its time. */
static bool falls_short(const struct loop_round *round, const bool *is_refused) {
    const struct source_loops *source = &round->survey.source;
    uint64_t whole_ns = 0, countable_ns = 0;
    for (uint32_t id = 1; id < source->loops.count; id++)
        if (loop_choice_considers(source, id))
            whole_ns += round->survey.loops[id].time.self_ns;
    VECTOR_FOR_EACH (id, &round->choice.loops)
        if (!is_refused[source->loops.items[*id].function])
            countable_ns += round->survey.loops[*id].time.self_ns;
    return countable_ns < whole_ns / 100 * ENOUGH_PERCENT;
}

struct error *loop_round_plan(struct loop_round *round) {
    TRY(profile_init(&round->profile, round->earlier, &round->selection));
    TRY(survey_init(&round->survey, &round->profile));
    const struct source_loops *source = &round->survey.source;
    AUTO_FREE bool *is_refused = memory_allocate(source->map.functions.count, sizeof *is_refused);
    for (uint32_t i = 1; i < source->map.functions.count; i++)
        is_refused[i] = original_is_out_of_bounds(
            &round->earlier->modules.items[original_module(&source->map, i)]);
    TRY(choose_and_copy(round, is_refused));
    VECTOR_FOR_EACH (refusal, &round->host.plan.refusals)
        is_refused[refusal->function] = true;
    if (round->invocation->loops || !falls_short(round, is_refused))
        return NULL;
    loop_host_deinit(&round->host);
    round->host = (struct loop_host){0};
    loop_choice_deinit(&round->choice);
    return choose_and_copy(round, is_refused);
}
