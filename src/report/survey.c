/* A row for each source loop that ran, with its versions beneath it. */
#include "analysis/survey_isa.h"
#include "report/definitions.h"
#include "report/findings.h"
#include "report/sorting.h"
#include "report/survey_table.h"

#include <string.h>

#define USUAL_LOOPS 15
#define NOTABLE_SHARE 0.05
#define SHOWN_TOTAL_SHARE 0.002
#define RECORD_WARNING_LIMIT 5

enum field {
    FIELD_ID,
    FIELD_NAME,
    FIELD_TOTAL,
    FIELD_SELF,
    FIELD_TYPE,
    FIELD_WHY,
    FIELD_ISA,
    FIELD_GAIN,
    FIELD_TRANSFORMATIONS,
    FIELD_LOCATION,
    FIELD_MODULE,
    FIELD_FUNCTION,
    FIELD_VERDICT,
    FIELD_REASON_SOURCE,
    FIELD_REMEDY,
    FIELD_WIDTH,
    FIELD_LENGTH,
    FIELD_ELEMENTS,
    FIELD_TRAITS,
    FIELD_VERSION,
    FIELD_ADDRESS,
    FIELD_FINDINGS, /* as many as were collected */
    FIELD_COUNT = FIELD_FINDINGS + FINDING_COUNT,
};

static const struct column columns[FIELD_FINDINGS] = {
    [FIELD_ID] = {"ID", COLUMN_INTEGER},
    [FIELD_NAME] = {"Function Call Sites and Loops", COLUMN_FUNCTION, COLUMN_TREE, MATCH_PLACE},
    [FIELD_TOTAL] = {TITLE_TOTAL, COLUMN_TIME, 0, MATCH_SAMPLED_TOTAL},
    [FIELD_SELF] = {SURVEY_TITLE_SELF, COLUMN_TIME, COLUMN_BAR, MATCH_SAMPLED},
    [FIELD_TYPE] = {"Type", COLUMN_TEXT, 0, MATCH_TRAIT},
    [FIELD_WHY] = {"Why No Vectorization", COLUMN_TEXT},
    [FIELD_ISA] = {"Vector ISA", COLUMN_TEXT, 0, MATCH_TRAIT},
    [FIELD_GAIN] = {"Compiler Estimated Gain", COLUMN_REAL, COLUMN_SPARSE},
    [FIELD_TRANSFORMATIONS] = {"Transformations", COLUMN_TEXT},
    [FIELD_LOCATION] = {"Source Location", COLUMN_PATH, COLUMN_DETAIL},
    [FIELD_MODULE] = {"Module", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_MODULE},
    [FIELD_FUNCTION] = {"Function", COLUMN_FUNCTION, COLUMN_DETAIL},
    [FIELD_VERDICT] = {"Verdict", COLUMN_TEXT},
    [FIELD_REASON_SOURCE] = {"Reason Source", COLUMN_TEXT, COLUMN_DETAIL},
    [FIELD_REMEDY] = {"Remedy", COLUMN_TEXT},
    [FIELD_WIDTH] = {"Vector Width", COLUMN_INTEGER},
    [FIELD_LENGTH] = {"Vector Length", COLUMN_INTEGER},
    [FIELD_ELEMENTS] = {"Element Types", COLUMN_TEXT},
    [FIELD_TRAITS] = {"Traits", COLUMN_TEXT},
    [FIELD_VERSION] = {"Version", COLUMN_INTEGER, COLUMN_DETAIL, MATCH_PART},
    [FIELD_ADDRESS] = {"Address", COLUMN_ADDRESS, COLUMN_DETAIL},
};

static uint64_t version_address(const struct source_loops *source, uint32_t version) {
    uint32_t id = source->versions.items[version].machine_loop;
    if (!id)
        return CELL_BLANK;
    const struct mapped_loop *loop = &source->map.loops.items[id];
    const struct mapped_function *function = &source->map.functions.items[loop->function];
    return flow_block_first(&function->graph, function->forest.loops.items[loop->index].header)
        ->address;
}

static void fill_code(struct survey *survey, uint32_t id, bool is_vector, union cell *cells) {
    const struct loop_version *version = &survey->source.versions.items[id];
    const struct loop_traits *traits = &version->traits;
    double gain = is_vector ? survey->remarks[version->source_loop].gain : 0;
    cells[FIELD_ISA] = cell_text(is_vector ? vector_isa_name(traits->isa) : "");
    cells[FIELD_WIDTH] = cell_nonzero(is_vector ? traits->vector_bits : 0);
    cells[FIELD_LENGTH] = cell_nonzero(is_vector ? traits->lanes : 0);
    cells[FIELD_GAIN] = cell_nonzero(real_to_bits((double)(uint64_t)(100 * gain + 0.5) / 100));
    cells[FIELD_TRANSFORMATIONS] = cell_text(survey_transformations(survey, id));
    cells[FIELD_ELEMENTS] = cell_text(survey_element_types(survey, id));
    cells[FIELD_TRAITS] = cell_text(survey_costly_traits(survey, id));
    cells[FIELD_ADDRESS] = cell_number(version_address(&survey->source, id));
}

static void fill_reason(struct survey *survey, const struct survey_reason *why, union cell *cells) {
    const char *source = why->is_inferred ? "inferred" : "compiler";
    cells[FIELD_WHY] = cell_text(survey_why(survey, why));
    cells[FIELD_REASON_SOURCE] = cell_text(*why->reason.text ? source : "");
    cells[FIELD_REMEDY] = cell_text(why->reason.remedy);
}

static const struct survey_reason no_reason = {{REASON_UNKNOWN, "", ""}};

/* Reasons take time to find, so they are left out where they are not wanted. */
static void fill_loop(struct findings *findings, uint32_t id, bool with_reason, union cell *cells) {
    struct survey *survey = findings->survey;
    findings_fill(findings, id, 0, cells + FIELD_FINDINGS);
    const struct survey_loop *loop = &survey->loops[id];
    const struct result_function *function = survey_function(survey, id);
    cells[FIELD_ID] = cell_number(loop->number);
    cells[FIELD_NAME] = cell_text(survey->source.loops.items[id].name);
    cells[FIELD_TOTAL] = cell_number(loop->time.total_ns);
    cells[FIELD_SELF] = cell_number(loop->time.self_ns);
    cells[FIELD_TYPE] = cell_text(survey_loop_type(survey, id));
    cells[FIELD_LOCATION] = cell_text(survey_source_location(survey, id));
    cells[FIELD_MODULE] =
        cell_text(survey->source.map.result->modules.items[function->module].name);
    cells[FIELD_FUNCTION] = cell_text(function->name);
    cells[FIELD_VERDICT] = cell_text(survey_verdict_name(loop->verdict));
    cells[FIELD_VERSION] = cell_number(CELL_BLANK);
    fill_code(survey, loop->leading_version, loop->verdict == VERDICT_VECTORIZED, cells);
    struct survey_reason why = with_reason ? survey_explain(survey, id) : no_reason;
    fill_reason(survey, &why, cells);
}

/* Turns the cells of a loop into those of one of its versions. */
static void fill_version(struct findings *findings, uint32_t loop, uint32_t index,
                         union cell *cells) {
    struct survey *survey = findings->survey;
    uint32_t id = survey->source.loops.items[loop].first_version + index;
    findings_fill(findings, loop, id, cells + FIELD_FINDINGS);
    const struct survey_version *version = &survey->versions[id];
    cells[FIELD_TOTAL] = cell_number(version->time.total_ns);
    cells[FIELD_SELF] = cell_number(version->time.self_ns);
    cells[FIELD_TYPE] = cell_text(survey_version_type(survey, id));
    cells[FIELD_VERDICT] = cell_text("");
    cells[FIELD_VERSION] = cell_number(index + 1);
    fill_code(survey, id, survey_is_vector_kind(version->kind), cells);
    if (id != survey->loops[loop].leading_version)
        fill_reason(survey, &no_reason, cells);
}

static bool add_loop(struct findings *findings, struct table *table, uint32_t id) {
    const struct survey *survey = findings->survey;
    const struct source_loop *source = &survey->source.loops.items[id];
    const struct result_site *site = &survey->source.map.result->sites.items[source->site];
    union cell loop_cells[FIELD_COUNT], cells[FIELD_COUNT];
    fill_loop(findings, id, true, loop_cells);
    struct row row = {.cells = loop_cells, .place = report_place_of(site)};
    bool goes_on = table_add(table, &row);
    row.depth = 1;
    row.cells = cells;
    for (uint32_t i = 0; goes_on && survey_shows_versions(survey, id) && i < source->version_count;
         i++) {
        memcpy(cells, loop_cells, sizeof cells);
        fill_version(findings, id, i, cells);
        goes_on = table_add(table, &row);
    }
    return goes_on;
}

static void add_loops(struct findings *findings, struct table *table, const u32_vector *loops,
                      size_t shown) {
    VECTOR_FOR_EACH (id, loops)
        if (!shown-- || !add_loop(findings, table, *id))
            return;
}

static void sort_loops(struct findings *findings, const struct sorting *sorting,
                       u32_vector *loops) {
    const u32_vector *ranking = &findings->survey->ranking;
    bool by_reason = sorting->index == FIELD_WHY || sorting->index == FIELD_REASON_SOURCE ||
                     sorting->index == FIELD_REMEDY;
    AUTO_FREE union cell *keys = memory_allocate(ranking->count, sizeof *keys);
    for (size_t i = 0; i < ranking->count; i++) {
        union cell cells[FIELD_COUNT];
        fill_loop(findings, ranking->items[i], by_reason, cells);
        keys[i] = cells[sorting->index];
    }
    AUTO_FREE uint32_t *order = sorting_order(sorting, keys, ranking->count);
    for (size_t i = 0; i < ranking->count; i++)
        vector_push(loops, ranking->items[order[i]]);
}

/* Moves the loops that hardly ran to the end, and returns how many others there are. */
static size_t set_trifles_back(const struct survey *survey, u32_vector *loops) {
    CLEANUP(vector_deinit) u32_vector trifles = {0};
    size_t count = 0;
    VECTOR_FOR_EACH (id, loops) {
        if (count && survey_share(survey, survey->loops[*id].time.total_ns) < SHOWN_TOTAL_SHARE)
            vector_push(&trifles, *id);
        else
            loops->items[count++] = *id;
    }
    loops->count = count;
    VECTOR_FOR_EACH (id, &trifles)
        vector_push(loops, *id);
    return count;
}

static void warn_of_records(const struct survey *survey, struct table *table) {
    const char *given[RECORD_WARNING_LIMIT];
    size_t count = 0;
    VECTOR_FOR_EACH (id, &survey->ranking) {
        const char *warning = survey->remarks[*id].warning;
        for (size_t i = 0; warning && i < count; i++)
            if (strcmp(given[i], warning) == 0)
                warning = NULL;
        if (!warning || count == RECORD_WARNING_LIMIT)
            continue;
        given[count++] = warning;
        table_warn(table, "%s", warning);
    }
}

static void warn_of_gaps(const struct survey *survey, struct table *table) {
    if (survey->foreign_ns)
        table_warn(table,
                   "loops are surveyed only in x86 code, and %.0f%% of the time is in code for "
                   "another machine; 'sonde report hotspots' covers it",
                   100 * survey_share(survey, survey->foreign_ns));
    else if (survey->whole_ns && !survey->ranking.count)
        table_warn(table, "no sample fell in a loop of the code that the result saved");
    if (survey_share(survey, survey->unsaved_ns) >= NOTABLE_SHARE)
        table_warn(table,
                   "%.0f%% of the time is in code that the result did not save, whose loops are "
                   "missing here; %s",
                   100 * survey_share(survey, survey->unsaved_ns),
                   result_is_survey(survey->source.map.result)
                       ? "a run with more samples saves more"
                       : "'sonde collect survey' saves more");
    warn_of_records(survey, table);
}

static void write_appendix(struct survey *survey, struct table *table) {
    CLEANUP(sheet_deinit) struct sheet sheet = {&table->style};
    buffer_append_text(&sheet.text, "\n");
    survey_text_add_times(survey, &sheet);
    survey_text_add_reasons(survey, &sheet);
    struct survey_isa_gap gap = survey_isa_find_gap(survey);
    if (gap.exists) {
        AUTO_FREE char *text =
            memory_format("The CPU has %s, but %.0f%% of the time is in loops with less, mostly "
                          "%s. Rebuild '%s' with %s.",
                          vector_isa_name(gap.offered), 100 * survey_share(survey, gap.time_ns),
                          vector_isa_name(gap.used), gap.module, gap.flags);
        sheet_add_heading(&sheet, "A higher instruction set is available");
        sheet_add_item(&sheet, INK_YELLOW, terminal_glyphs(&table->style)->bad, text);
    }
    buffer_append_text(&table->appendix, buffer_text(&sheet.text));
}

static void add_columns(const struct findings *findings, struct table *table) {
    for (size_t i = 0; i < FIELD_FINDINGS; i++)
        table_add_column(table, columns[i]);
    findings_add_columns(findings, table);
}

struct error *survey_report(struct profile *profile, const struct report_request *request,
                            struct table *table) {
    CLEANUP(survey_deinit) struct survey survey = {0};
    TRY(survey_init(&survey, profile));
    CLEANUP(findings_deinit) struct findings findings = {0};
    TRY(findings_init(&findings, &survey, profile));
    /* Text shows fewer columns, but is sorted by any. */
    struct table full = {0};
    add_columns(&findings, &full);
    struct sorting sorting;
    TRY(sorting_init(&sorting, &full, request, SURVEY_TITLE_SELF));
    CLEANUP(vector_deinit) u32_vector loops = {0};
    sort_loops(&findings, &sorting, &loops);
    bool is_text = table->renderer == &text_renderer;
    bool is_brief = is_text && !request->limit && !request->sort_column;
    size_t listed = is_brief ? set_trifles_back(&survey, &loops) : loops.count;
    size_t shown = MIN(listed, report_limit(request, USUAL_LOOPS));
    if (is_text)
        survey_text_add_columns(table, &findings);
    else
        add_columns(&findings, table);
    report_begin(table, profile, survey.whole_ns);
    if (is_text)
        survey_text_add_rows(&survey, &findings, table, &loops, shown);
    else
        add_loops(&findings, table, &loops, shown);
    warn_of_gaps(&survey, table);
    if (is_text && findings.counts.is_collected)
        table_note(table,
                   "'sonde report tripcounts' gives the entries, iterations, FLOP and bytes.");
    if (is_text && survey.whole_ns)
        write_appendix(&survey, table);
    return NULL;
}
