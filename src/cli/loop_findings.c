#include "cli/loop_findings.h"

#include "base/text.h"
#include "collect/fork_join.h"
#include "dependence/extents.h"
#include "dependence/record.h"
#include "finalize/loop_merge.h"
#include "instrument/counts.h"
#include "instrument/original.h"
#include "roofs/roofs.h"
#include "store/loop_files.h"

#include <inttypes.h>
#include <string.h>

static bool is_surveyed_command(const struct result *survey, char *const *command) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    text_append_command(&line, command);
    return strcmp(buffer_text(&line), result_fact(survey, FACT_COMMAND)) == 0;
}

/* Why this run's counts cannot be divided by the survey's times; empty if they can. */
static const char *find_mismatch(const struct result *survey, const struct collect_options *options,
                                 int exit_status) {
    uint64_t surveyed_size =
        *result_fact(survey, FACT_RANK) ? result_number(survey, FACT_JOB_SIZE) : 1;
    uint64_t size = options->place.key ? options->place.size : 1;
    if (*result_fact(survey, FACT_IMPORTED_FORMAT) || *result_fact(survey, FACT_ATTACHED_PID))
        return "the survey did not launch the program";
    if (!is_surveyed_command(survey, options->command))
        return "the survey ran another command";
    if (size && surveyed_size && size != surveyed_size)
        return "the survey had another number of ranks";
    if (*result_fact(survey, FACT_SAMPLED_RANKS))
        return "the survey sampled only some ranks";
    if (result_number(survey, FACT_PAUSED_NS))
        return "the survey was paused for a part of the run";
    if (!*result_fact(survey, FACT_EXIT_STATUS) || !result_number(survey, FACT_ENDED_CLEANLY))
        return "the survey stopped before the program's end";
    if (exit_status < 0)
        return "the counting stopped before the program's end";
    if (exit_status > 128 || result_number(survey, FACT_EXIT_STATUS) > 128)
        return "a signal ended the program";
    if (!options->place.key && result_number(survey, FACT_EXIT_STATUS) != (uint64_t)exit_status)
        return "the two runs ended with different statuses";
    return "";
}

static void record_choice(const struct loop_round *round, struct result *part) {
    const struct source_loops *source = &round->survey.source;
    AUTO_FREE uint64_t *data_bytes =
        loop_round_seeks_roofs(round) ? extents_find(&round->host.exchange, source, part) : NULL;
    VECTOR_FOR_EACH (id, &round->choice.loops) {
        const struct source_loop *loop = &source->loops.items[*id];
        vector_push(&part->chosen_loops,
                    (struct result_chosen_loop){original_module(&source->map, loop->function),
                                                loop_round_watches(round), loop->address,
                                                data_bytes ? data_bytes[*id] : 0});
    }
}

static struct error *create_part(const struct loop_round *round, const char *directory,
                                 uint32_t rank, struct result **part) {
    AUTO_FREE char *path = loop_file_path(directory, (struct loop_file){round->number, rank});
    TRY(result_create_file(path, part));
    for (size_t id = 1; id < round->earlier->modules.count; id++)
        vector_push(&(*part)->modules, round->earlier->modules.items[id]);
    result_set_fact(*part, FACT_ANALYSIS, "%s", round->analysis->name);
    return NULL;
}

static struct error *save_part(struct result *part) {
    struct error *error = result_save(part);
    result_destroy(part);
    return error;
}

struct error *loop_findings_record(struct loop_round *round, const struct collect_options *options,
                                   int exit_status) {
    const struct result *earlier = round->earlier;
    const struct instrument_exchange *exchange = &round->host.exchange;
    struct result *part = NULL;
    TRY(create_part(round, options->directory, options->place.rank, &part));
    counts_record(exchange, part);
    record_choice(round, part);
    if (loop_round_watches(round))
        dependences_record(exchange, &round->survey.source, part);
    const char *mismatch = find_mismatch(earlier, options, exit_status);
    /* Dependences are often sought on a smaller input, which should not cost the rates. */
    if (*mismatch && loop_round_watches(round) && earlier->stretches.count > 1 &&
        !*result_fact(earlier, FACT_COUNTS_MISMATCH))
        part->stretches.count = 1;
    else
        result_set_fact(part, FACT_COUNTS_MISMATCH, "%s", mismatch);
    result_set_fact(part, FACT_COUNTED_JOB_SIZE, "%" PRIu32, MAX(options->place.size, 1));
    if (exchange_is_crowded(exchange))
        result_add_note(part,
                        "The program started more than %" PRIu32 " threads, so some shared their "
                        "counters, and the counts may be too low.",
                        exchange->layout.thread_limit);
    return save_part(part);
}

static int compare_place(const void *key, const void *row) {
    const struct result_stretch *place = key, *stretch = row;
    if (place->module != stretch->module)
        return COMPARE(place->module, stretch->module);
    return place->address < stretch->address ? -1
                                             : place->address - stretch->address >= stretch->size;
}

/* NULL if the function was not counted. */
static const struct result_stretch *stretch_at(const struct code_map *map, uint32_t function,
                                               uint64_t address, const struct result *result) {
    struct result_stretch place = {original_module(map, function), .address = address};
    return bsearch(&place, result->stretches.items, result->stretches.count, sizeof place,
                   compare_place);
}

static bool has_run(const struct source_loops *source, uint32_t id, const struct result *result) {
    uint32_t index = source->loops.items[id].function;
    VECTOR_FOR_EACH (code, &source->map.functions.items[index].graph.instructions) {
        uint32_t version = source->block_versions.items[index].items[code->block];
        const struct result_stretch *stretch =
            source->versions.items[version].source_loop == id
                ? stretch_at(&source->map, index, code->address, result)
                : NULL;
        if (stretch && stretch->runs)
            return true;
    }
    return false;
}

static void record_coverage(const struct loop_round *round, const struct result *counted,
                            struct result *part) {
    const struct source_loops *source = &round->survey.source;
    AUTO_FREE bool *is_counted = memory_allocate(source->loops.count, sizeof *is_counted);
    uint64_t whole_ns = 0, counted_ns = 0;
    for (uint32_t id = 1; id < source->loops.count; id++) {
        const struct source_loop *loop = &source->loops.items[id];
        is_counted[id] = stretch_at(&source->map, loop->function, loop->address, counted);
        if (!is_counted[id] && !loop_choice_considers(source, id))
            continue;
        whole_ns += round->survey.loops[id].time.self_ns;
        counted_ns += is_counted[id] ? round->survey.loops[id].time.self_ns : 0;
    }
    result_set_fact(part, FACT_LOOP_NS, "%" PRIu64, whole_ns);
    result_set_fact(part, FACT_COUNTED_LOOP_NS, "%" PRIu64, counted_ns);
    VECTOR_FOR_EACH (id, &round->choice.named)
        if (is_counted[*id] && !has_run(source, *id, counted))
            result_add_note(part,
                            "%s never ran, so nothing is known of it; give the program an input "
                            "that reaches it.",
                            source->loops.items[*id].name);
}

static struct error *record_machine(const struct loop_round *round, const struct result *counted) {
    struct result *part = NULL;
    TRY(create_part(round, counted->directory, LOOP_FILE_MACHINE, &part));
    record_coverage(round, counted, part);
    result_set_fact(part, FACT_CPU_MODEL, "%s", result_fact(counted, FACT_CPU_MODEL));
    if (loop_round_seeks_roofs(round))
        roofs_record(part, round->invocation->measures_roofs);
    if (loop_round_watches(round))
        fork_join_record(part);
    return save_part(part);
}

struct error *loop_findings_conclude(struct loop_round *round, const char *directory,
                                     struct result **result) {
    TRY(result_copy(round->earlier, directory, result));
    loop_merge_all(*result);
    struct error *error = record_machine(round, *result);
    loop_merge_all(*result);
    if (error)
        result_add_note(*result, "The machine's figures are missing: %s.", error->message);
    error_destroy(error);
    result_seal(*result);
    return NULL;
}
