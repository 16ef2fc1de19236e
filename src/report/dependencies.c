/* A row for each watched loop, with its gravest dependence. People get the others beneath it. */
#include "analysis/dependences.h"
#include "base/file.h"
#include "report/definitions.h"
#include "report/sorting.h"
#include "report/survey_table.h"

#include <inttypes.h>

#define USUAL_LOOPS 15
#define SHOWN_FINDINGS 6

enum field {
    FIELD_ID,
    FIELD_FUNCTION,
    FIELD_LOCATION,
    FIELD_TOTAL,
    FIELD_DEPENDENCE,
    FIELD_DISTANCE,
    FIELD_STRIDES,
    FIELD_SEEN,
    FIELD_LONGEST,
    FIELD_CARRIER,
    FIELD_SOURCE,
    FIELD_SINK,
    FIELD_UNSEEN,
    FIELD_FINDINGS,
    FIELD_ACCESSES,
    FIELD_COUNT,
};

static const struct column columns[FIELD_COUNT] = {
    [FIELD_ID] = {"ID", COLUMN_INTEGER},
    [FIELD_FUNCTION] = {"Function", COLUMN_FUNCTION},
    [FIELD_LOCATION] = {"Source Location", COLUMN_PATH},
    [FIELD_TOTAL] = {TITLE_TOTAL, COLUMN_TIME, COLUMN_BARE},
    [FIELD_DEPENDENCE] = {"Dependence", COLUMN_TEXT, COLUMN_VITAL},
    [FIELD_DISTANCE] = {"Distance", COLUMN_INTEGER},
    [FIELD_STRIDES] = {"Strides", COLUMN_TEXT},
    [FIELD_SEEN] = {"Iterations Seen", COLUMN_INTEGER, COLUMN_OPTIONAL},
    [FIELD_LONGEST] = {"Longest Burst", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_CARRIER] = {"Carried In", COLUMN_TEXT, COLUMN_DETAIL},
    [FIELD_SOURCE] = {"Earlier Line", COLUMN_PATH, COLUMN_DETAIL},
    [FIELD_SINK] = {"Later Line", COLUMN_PATH, COLUMN_DETAIL},
    [FIELD_UNSEEN] = {"Not Followed", COLUMN_TEXT, COLUMN_DETAIL},
    [FIELD_FINDINGS] = {"Findings", COLUMN_TEXT, COLUMN_DETAIL},
    [FIELD_ACCESSES] = {"Accesses", COLUMN_TEXT, COLUMN_DETAIL},
};

static const char *const carrier_names[CARRIER_COUNT] = {"memory", "one memory cell", "a register"};

struct writer {
    struct survey survey;
    struct dependences dependences;
};

static void writer_deinit(struct writer *writer) {
    dependences_deinit(&writer->dependences);
    survey_deinit(&writer->survey);
}

/* Code without lines has the address that `report assembly` shows. */
static const char *line_of(struct survey *survey, uint32_t id, uint64_t address) {
    const struct result *result = survey->source.map.result;
    const struct result_site *site = &result->sites.items[id];
    if (!site->line)
        return arena_format(&survey->arena, "0x%" PRIx64, address);
    return arena_format(&survey->arena, "%s:%" PRIu32,
                        file_base_name(result->files.items[site->file].path), site->line);
}

static const char *describe(struct survey *survey, const struct dependence *found) {
    static const char *const words[DEPENDENCE_KIND_COUNT][3] = {
        [DEPENDENCE_WAW] = {"WAW", "written", "written"},
        [DEPENDENCE_WAR] = {"WAR", "read", "written"},
        [DEPENDENCE_RAW] = {"RAW", "written", "read"}};
    struct arena *arena = &survey->arena;
    const char *source = line_of(survey, found->source_site, found->source_address),
               *sink = line_of(survey, found->sink_site, found->sink_address);
    const char *carrier = carrier_names[found->carrier];
    if (found->kind == DEPENDENCE_PRIVATE)
        return arena_format(arena, "Privatizable: each iteration writes it at %s before reading it",
                            sink);
    if (found->kind == DEPENDENCE_KEPT_LOAD)
        return arena_format(arena,
                            "A loaded value is kept for the next iteration, at %s: no obstacle if "
                            "the compiler did that",
                            sink);
    if (found->kind == DEPENDENCE_REDUCTION)
        return arena_format(arena, "Reduction (%s) in %s at %s",
                            *found->operation ? found->operation : "min or max", carrier, sink);
    const char *most = found->most_distance > found->least_distance
                           ? arena_format(arena, " to %" PRIu64, found->most_distance)
                           : "";
    const char *const *word = words[found->kind];
    return arena_format(arena, "%s in %s, distance %" PRIu64 "%s: %s at %s, then %s at %s", word[0],
                        carrier, found->least_distance, most, word[1], source, word[2], sink);
}

static const char *describe_access(struct survey *survey, const struct access_stride *stride) {
    return arena_format(&survey->arena, "%s at %s: %s", stride->is_store ? "Store" : "Load",
                        line_of(survey, stride->site, stride->address),
                        dependences_stride_name(stride, &survey->arena));
}

static void fill_lists(struct survey *survey, const struct loop_dependences *loop,
                       union cell *cells) {
    CLEANUP(buffer_deinit) struct buffer findings = {0};
    CLEANUP(buffer_deinit) struct buffer accesses = {0};
    VECTOR_FOR_EACH (found, &loop->found)
        buffer_format(&findings, "%s%s", findings.size ? "; " : "", describe(survey, found));
    VECTOR_FOR_EACH (stride, &loop->strides)
        buffer_format(&accesses, "%s%s", accesses.size ? "; " : "",
                      describe_access(survey, stride));
    cells[FIELD_FINDINGS] = cell_text(arena_copy_string(&survey->arena, buffer_text(&findings)));
    cells[FIELD_ACCESSES] = cell_text(arena_copy_string(&survey->arena, buffer_text(&accesses)));
}

static void fill_loop(struct writer *writer, uint32_t id, union cell *cells) {
    struct survey *survey = &writer->survey;
    const struct loop_dependences *loop = &writer->dependences.loops.items[id];
    const struct dependence *gravest =
        loop->verdict > DEPENDENCES_NONE_SEEN ? loop->found.items : NULL;
    cells[FIELD_ID] = cell_nonzero(survey->loops[id].number);
    cells[FIELD_FUNCTION] = cell_text(survey_function(survey, id)->name);
    cells[FIELD_LOCATION] = cell_text(survey_source_location(survey, id));
    cells[FIELD_TOTAL] = cell_number(survey->loops[id].time.total_ns);
    cells[FIELD_DEPENDENCE] = cell_text(dependences_verdict_name(loop->verdict));
    cells[FIELD_DISTANCE] =
        cell_nonzero(loop->verdict > DEPENDENCES_REDUCTION ? gravest->least_distance : 0);
    cells[FIELD_STRIDES] = cell_text(dependences_strides_text(loop, &survey->arena));
    cells[FIELD_SEEN] = cell_number(loop->iterations);
    cells[FIELD_LONGEST] = cell_number(loop->longest);
    cells[FIELD_CARRIER] = cell_text(gravest ? carrier_names[gravest->carrier] : "");
    cells[FIELD_SOURCE] =
        cell_text(gravest ? line_of(survey, gravest->source_site, gravest->source_address) : "");
    cells[FIELD_SINK] =
        cell_text(gravest ? line_of(survey, gravest->sink_site, gravest->sink_address) : "");
    cells[FIELD_UNSEEN] = cell_text(dependences_unseen_text(loop, &survey->arena));
    fill_lists(survey, loop, cells);
}

static void add_remarks(struct writer *writer, struct table *table, uint32_t id) {
    struct survey *survey = &writer->survey;
    const struct loop_dependences *loop = &writer->dependences.loops.items[id];
    for (size_t i = 0; i < MIN(loop->found.count, SHOWN_FINDINGS); i++)
        table_remark(table, 1, "%s", describe(survey, &loop->found.items[i]));
    if (loop->found.count > SHOWN_FINDINGS)
        table_remark(table, 1, "%zu more; --format csv has them all",
                     loop->found.count - SHOWN_FINDINGS);
    size_t shown = 0;
    VECTOR_FOR_EACH (stride, &loop->strides)
        if (stride->kind > STRIDE_UNIT && shown++ < SHOWN_FINDINGS)
            table_remark(table, 1, "%s", describe_access(survey, stride));
    if (loop->blind_spots)
        table_remark(table, 1, "Not followed: %s%s", dependences_unseen_text(loop, &survey->arena),
                     dependences_may_hide(loop) ? ", which may hide a dependence" : "");
    if (loop->verdict == DEPENDENCES_TOO_FEW)
        table_remark(table, 1,
                     "No burst held enough iterations to compare; a smaller input may help if they "
                     "are long");
    if (loop->verdict == DEPENDENCES_NOT_SEEN)
        table_remark(
            table, 1,
            "It did not run, was not copied, or ran only when the room for bursts was used up");
}

static void add_loops(struct writer *writer, struct table *table, const struct sorting *sorting,
                      size_t limit) {
    const struct source_loops *source = &writer->survey.source;
    CLEANUP(vector_deinit) u32_vector loops = {0};
    CLEANUP(vector_deinit) VECTOR(union cell) keys = {0};
    union cell cells[FIELD_COUNT];
    bool has_none_seen = false;
    for (uint32_t id = 1; id < source->loops.count; id++) {
        if (writer->dependences.loops.items[id].verdict == DEPENDENCES_NOT_WATCHED)
            continue;
        fill_loop(writer, id, cells);
        vector_push(&loops, id);
        vector_push(&keys, cells[sorting->index]);
    }
    AUTO_FREE uint32_t *order = sorting_order(sorting, keys.items, keys.count);
    for (size_t i = 0; i < MIN(loops.count, limit); i++) {
        uint32_t id = loops.items[order[i]];
        const struct result_site *site =
            &source->map.result->sites.items[source->loops.items[id].site];
        fill_loop(writer, id, cells);
        if (!table_add(table, &(struct row){.cells = cells, .place = report_place_of(site)}))
            return;
        add_remarks(writer, table, id);
        has_none_seen |= writer->dependences.loops.items[id].verdict == DEPENDENCES_NONE_SEEN;
    }
    if (loops.count > limit)
        table_note(table, "%zu more loop%s; --limit N shows more.", loops.count - limit,
                   report_plural(loops.count - limit));
    if (has_none_seen)
        table_note(table, "\"None Seen\" holds for this input and for the iterations that were "
                          "seen; it is no proof.");
}

struct error *dependencies_report(struct profile *profile, const struct report_request *request,
                                  struct table *table) {
    for (size_t i = 0; i < FIELD_COUNT; i++)
        table_add_column(table, columns[i]);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, TITLE_TOTAL));
    if (!dependences_exist(profile->result)) {
        table_begin(table, 0);
        table_warn(table,
                   "this result has no watched loops; 'sonde collect dependencies' watches them");
        return NULL;
    }
    CLEANUP(writer_deinit) struct writer writer = {0};
    TRY(survey_init(&writer.survey, profile));
    dependences_init(&writer.dependences, &writer.survey.source);
    report_begin(table, profile, writer.survey.whole_ns);
    add_loops(&writer, table, &sorting, report_limit(request, USUAL_LOOPS));
    return NULL;
}
