#include "finalize/loop_merge.h"

#include "base/file.h"
#include "base/map.h"
#include "store/loop_files.h"

#include <string.h>

#define FACT_SURVEY_NOTES "survey_notes" /* how many of the notes are older than any round */

enum {
    NAMED_FUNCTION_LIMIT = 5
};

struct merger {
    struct result *result;
    struct map stretches, uncounted, chosen; /* by place: the row */
    u32_vector stretch_rounds;               /* by row */
    struct map watch_rounds; /* by place: the last round that watched the loop, plus one */
    struct map mismatched_rounds;
    uint32_t last_round;
    /* Of the file at hand: */
    const struct result *part;
    uint32_t round;
    u32_vector modules; /* by its module: the result's, or 0 */
};

static void merger_deinit(struct merger *merger) {
    map_deinit(&merger->stretches);
    map_deinit(&merger->uncounted);
    map_deinit(&merger->chosen);
    map_deinit(&merger->mismatched_rounds);
    map_deinit(&merger->watch_rounds);
    vector_deinit(&merger->stretch_rounds);
    vector_deinit(&merger->modules);
}

static uint64_t place_of(uint32_t module, uint64_t address) {
    return (uint64_t)module << 47 ^ address;
}

static const char *keep(const struct merger *merger, const char *text) {
    return arena_copy_string(&merger->result->arena, text);
}

static bool are_one(const struct result_module *first, const struct result_module *second) {
    return strcmp(first->path, second->path) == 0 && strcmp(first->build_id, second->build_id) == 0;
}

/* Ids change only if a survey is finalized again from fewer journals, or by another version. */
static uint32_t find_module(const struct result *result, const struct result_module *module,
                            uint32_t likely) {
    if (likely < result->modules.count && are_one(&result->modules.items[likely], module))
        return likely;
    for (uint32_t id = 1; id < result->modules.count; id++)
        if (are_one(&result->modules.items[id], module))
            return id;
    return 0;
}

static void add_stretches(struct merger *merger) {
    struct result *result = merger->result;
    VECTOR_FOR_EACH (found, &merger->part->stretches) {
        struct result_stretch stretch = *found;
        stretch.module = merger->modules.items[stretch.module];
        if (!stretch.module)
            continue;
        uint32_t row = map_intern(&merger->stretches, place_of(stretch.module, stretch.address),
                                  (uint32_t)result->stretches.count);
        if (row == result->stretches.count) {
            vector_resize(&result->stretches, row + 1);
            vector_resize(&merger->stretch_rounds, row + 1);
        }
        if (merger->stretch_rounds.items[row] == merger->round) {
            stretch.runs += result->stretches.items[row].runs;
            stretch.taken += result->stretches.items[row].taken;
        }
        result->stretches.items[row] = stretch;
        merger->stretch_rounds.items[row] = merger->round;
    }
}

static void add_uncounted(struct merger *merger) {
    struct result *result = merger->result;
    VECTOR_FOR_EACH (found, &merger->part->uncounted) {
        uint32_t module = merger->modules.items[found->module];
        uint32_t fresh = (uint32_t)result->uncounted.count;
        if (module &&
            map_intern(&merger->uncounted, place_of(module, found->address), fresh) == fresh)
            vector_push(&result->uncounted, (struct result_uncounted){module, found->address,
                                                                      keep(merger, found->reason)});
    }
}

static void add_chosen(struct merger *merger) {
    struct result *result = merger->result;
    VECTOR_FOR_EACH (found, &merger->part->chosen_loops) {
        uint32_t module = merger->modules.items[found->module];
        if (!module)
            continue;
        uint32_t row = map_intern(&merger->chosen, place_of(module, found->address),
                                  (uint32_t)result->chosen_loops.count);
        if (row == result->chosen_loops.count)
            vector_push(&result->chosen_loops,
                        (struct result_chosen_loop){module, .address = found->address});
        struct result_chosen_loop *loop = &result->chosen_loops.items[row];
        loop->is_watched |= found->is_watched;
        loop->data_bytes = MAX(loop->data_bytes, found->data_bytes);
    }
}

#define DROP_ROWS_OF(loops, table)                                                                 \
    do {                                                                                           \
        size_t kept = 1;                                                                           \
        for (size_t i = 1; i < (table).count; i++)                                                 \
            if (!map_get(loops, place_of((table).items[i].module, (table).items[i].address)))      \
                (table).items[kept++] = (table).items[i];                                          \
        (table).count = kept;                                                                      \
    } while (0)

static void drop_superseded_findings(struct merger *merger) {
    CLEANUP(map_deinit) struct map superseded = {0};
    VECTOR_FOR_EACH (loop, &merger->part->chosen_loops) {
        uint64_t place = place_of(merger->modules.items[loop->module], loop->address);
        if (loop->is_watched && map_get(&merger->watch_rounds, place) != merger->round + 1) {
            map_set(&merger->watch_rounds, place, merger->round + 1);
            map_set(&superseded, place, 1);
        }
    }
    if (!superseded.count)
        return;
    DROP_ROWS_OF(&superseded, merger->result->watched_loops);
    DROP_ROWS_OF(&superseded, merger->result->dependences);
    DROP_ROWS_OF(&superseded, merger->result->strides);
}

static void add_findings(struct merger *merger) {
    struct result *result = merger->result;
    const struct result *part = merger->part;
    const uint32_t *modules = merger->modules.items;
    for (size_t i = 1; i < part->watched_loops.count; i++) {
        struct result_watched_loop row = part->watched_loops.items[i];
        row.module = modules[row.module];
        row.callees = keep(merger, row.callees);
        vector_push(&result->watched_loops, row);
    }
    for (size_t i = 1; i < part->dependences.count; i++) {
        struct result_dependence row = part->dependences.items[i];
        row.module = modules[row.module];
        row.source_module = modules[row.source_module];
        row.sink_module = modules[row.sink_module];
        row.operation = keep(merger, row.operation);
        vector_push(&result->dependences, row);
    }
    for (size_t i = 1; i < part->strides.count; i++) {
        struct result_stride row = part->strides.items[i];
        row.module = modules[row.module];
        vector_push(&result->strides, row);
    }
}

static void take_roofs(struct merger *merger) {
    struct result *result = merger->result;
    if (merger->part->roofs.count <= 1)
        return;
    result->roofs.count = 0;
    VECTOR_FOR_EACH (roof, &merger->part->roofs) {
        vector_push(&result->roofs, *roof);
        vector_last(&result->roofs)->kernel = keep(merger, roof->kernel);
    }
}

static void add_part(struct merger *merger) {
    struct result *result = merger->result;
    const struct result *part = merger->part;
    vector_resize(&merger->modules, part->modules.count);
    for (uint32_t id = 1; id < part->modules.count; id++)
        merger->modules.items[id] = find_module(result, &part->modules.items[id], id);
    add_stretches(merger);
    add_uncounted(merger);
    add_chosen(merger);
    drop_superseded_findings(merger);
    add_findings(merger);
    take_roofs(merger);
    for (size_t i = 1; i < part->facts.count; i++)
        result_set_fact(result, part->facts.items[i].key, "%s", part->facts.items[i].value);
    for (size_t i = 1; merger->round == merger->last_round && i < part->notes.count; i++)
        result_add_note(result, "%s", part->notes.items[i].text);
}

/* Counts of other work than the survey's would take the rates from all loops, so they give way to
 * any later round that did the same work. */
static void drop_mismatched_counts(struct merger *merger) {
    for (size_t row = 1; row < merger->result->stretches.count; row++) {
        struct result_stretch *stretch = &merger->result->stretches.items[row];
        if (stretch->module &&
            map_get(&merger->mismatched_rounds, merger->stretch_rounds.items[row])) {
            map_remove(&merger->stretches, place_of(stretch->module, stretch->address));
            stretch->module = 0;
        }
    }
}

/* Adds the files from `first` on that are of its round, and gives the index after them. */
static size_t add_round(struct merger *merger, const loop_file_vector *files, size_t first) {
    struct result *result = merger->result;
    AUTO_FREE char *earlier = memory_copy_string(result_fact(result, FACT_COUNTS_MISMATCH));
    const char *mismatch = "";
    bool has_counts = false;
    uint64_t rank_count = 0, job_size = 1;
    merger->round = files->items[first].round;
    for (; first < files->count && files->items[first].round == merger->round; first++) {
        AUTO_FREE char *path = loop_file_path(result->directory, files->items[first]);
        struct result *part = NULL;
        struct error *error = result_load_file(path, &part);
        if (error) {
            result_add_note(result,
                            "%s is damaged, so what it measured of the loops is missing; "
                            "collect again with --from.",
                            file_base_name(path));
            mismatch = "some of the counts are lost";
            error_destroy(error);
            continue;
        }
        merger->part = part;
        add_part(merger);
        has_counts |= part->stretches.count > 1;
        rank_count += files->items[first].rank != LOOP_FILE_MACHINE;
        job_size = MAX(job_size, result_number(part, FACT_COUNTED_JOB_SIZE));
        if (!*mismatch)
            mismatch = keep(merger, result_fact(part, FACT_COUNTS_MISMATCH));
        result_destroy(part);
    }
    if (!*mismatch && has_counts && rank_count < MIN(job_size, result->parts.count - 1))
        mismatch = "some ranks left no counts";
    if (*mismatch)
        map_set(&merger->mismatched_rounds, merger->round, 1);
    else if (has_counts)
        drop_mismatched_counts(merger);
    result_set_fact(result, FACT_COUNTS_MISMATCH, "%s",
                    *mismatch || has_counts ? mismatch : earlier);
    return first;
}

static const char *name_at(const struct result *result, const struct result_uncounted *uncounted) {
    VECTOR_FOR_EACH (code, &result->code) {
        const struct result_function *function = &result->functions.items[code->function];
        if (code->address == uncounted->address && function->module == uncounted->module)
            return function->name;
    }
    return "A function";
}

/* A function that one rank or round could count is counted. */
static void settle_uncounted(struct merger *merger) {
    struct result *result = merger->result;
    size_t kept = 1;
    for (size_t i = 1; i < result->uncounted.count; i++) {
        struct result_uncounted row = result->uncounted.items[i];
        if (map_get(&merger->stretches, place_of(row.module, row.address)))
            continue;
        if (kept <= NAMED_FUNCTION_LIMIT)
            result_add_note(result, "%s in %s was left alone and has no counts: %s.",
                            name_at(result, &row), result->modules.items[row.module].name,
                            row.reason);
        result->uncounted.items[kept++] = row;
    }
    result->uncounted.count = kept;
    if (kept - 1 > NAMED_FUNCTION_LIMIT)
        result_add_note(result,
                        "%zu more functions were left alone; 'sonde report survey' gives "
                        "the reason for each of their loops.",
                        kept - 1 - NAMED_FUNCTION_LIMIT);
}

static void settle_stretches(struct result *result) {
    size_t kept = 1;
    VECTOR_FOR_EACH (stretch, &result->stretches)
        if (stretch->module)
            result->stretches.items[kept++] = *stretch;
    result->stretches.count = kept;
    vector_sort(&result->stretches, result_stretch_compare);
}

static void forget_rounds(struct result *result) {
    if (*result_fact(result, FACT_SURVEY_NOTES))
        result->notes.count =
            1 + MIN(result->notes.count - 1, result_number(result, FACT_SURVEY_NOTES));
    result_set_fact(result, FACT_SURVEY_NOTES, "%zu", result->notes.count - 1);
    result_set_fact(result, FACT_COUNTS_MISMATCH, "%s", "");
    result->stretches.count = result->uncounted.count = result->chosen_loops.count = 1;
    result->watched_loops.count = result->dependences.count = result->strides.count = 1;
}

void loop_merge_all(struct result *result) {
    CLEANUP(vector_deinit) loop_file_vector files = loop_files_list(result->directory);
    AUTO_FREE char *journals = loop_files_find_journals(result->directory);
    if (!files.count && strcmp(journals, result->directory) != 0)
        result_add_note(result,
                        "The run that measures the loops has not ended, or Sonde was killed "
                        "in it, so this is only the survey; it serves as --from.");
    if (!files.count)
        return;
    result_seal(result);
    forget_rounds(result);
    CLEANUP(merger_deinit)
    struct merger merger = {result, .last_round = vector_last(&files)->round};
    for (size_t next = 0; next < files.count;)
        next = add_round(&merger, &files, next);
    settle_uncounted(&merger);
    settle_stretches(result);
}
