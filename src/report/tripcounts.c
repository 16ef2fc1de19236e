/* A row for each loop that was sampled or chosen, with its counts or the reason that it has none.
 */
#include "report/definitions.h"
#include "report/findings.h"
#include "report/sorting.h"
#include "report/survey_table.h"

#define USUAL_LOOPS 20

enum field {
    FIELD_ID,
    FIELD_FUNCTION,
    FIELD_LOCATION,
    FIELD_SELF,
    FIELD_MODULE,
    FIELD_COUNTS,
    FIELD_COUNT = FIELD_COUNTS + FINDING_GFLOPS,
};

static void add_columns(struct table *table) {
    static const unsigned shown = 1U << FINDING_ENTRIES | 1U << FINDING_ITERATIONS |
                                  1U << FINDING_FLOP | 1U << FINDING_BYTES | 1U << FINDING_BOUNDS;
    table_add_column(table, (struct column){"ID", COLUMN_INTEGER});
    table_add_column(table, (struct column){"Function", COLUMN_FUNCTION});
    table_add_column(table, (struct column){"Source Location", COLUMN_PATH});
    table_add_column(table, (struct column){SURVEY_TITLE_SELF, COLUMN_TIME});
    table_add_column(table, (struct column){"Module", COLUMN_TEXT, COLUMN_DETAIL});
    for (unsigned i = 0; i < FINDING_GFLOPS; i++) {
        struct column column = findings_column(i);
        column.flags &= shown >> i & 1 ? ~(unsigned)COLUMN_DETAIL : ~0U;
        table_add_column(table, column);
    }
}

static void fill(struct survey *survey, const struct loop_counts *counts, uint32_t id,
                 union cell *cells) {
    const struct result_function *function = survey_function(survey, id);
    cells[FIELD_ID] = cell_nonzero(survey->loops[id].number);
    cells[FIELD_FUNCTION] = cell_text(function->name);
    cells[FIELD_LOCATION] = cell_text(survey_source_location(survey, id));
    cells[FIELD_SELF] = cell_number(survey->loops[id].time.self_ns);
    cells[FIELD_MODULE] =
        cell_text(survey->source.map.result->modules.items[function->module].name);
    findings_fill_counts(&counts->loops[id], cells + FIELD_COUNTS);
}

static bool is_chosen(const struct survey *survey, uint32_t id) {
    const struct result *result = survey->source.map.result;
    for (size_t i = 1; i < result->chosen_loops.count; i++)
        if (result->chosen_loops.items[i].address == survey->source.loops.items[id].address &&
            result->chosen_loops.items[i].module == survey_function(survey, id)->module)
            return true;
    return false;
}

/* People get a loop without counts only if it was chosen. A filter keeps to the loops with time. */
static void list_loops(const struct survey *survey, const struct loop_counts *counts,
                       bool for_people, bool is_filtered, u32_vector *loops) {
    VECTOR_FOR_EACH (id, &survey->ranking)
        if (!for_people || counts->loops[*id].is_counted || is_chosen(survey, *id))
            vector_push(loops, *id);
    for (uint32_t id = 1; id < survey->source.loops.count && !is_filtered; id++)
        if (!survey->loops[id].number && (counts->loops[id].entries || is_chosen(survey, id)))
            vector_push(loops, id);
}

static void add_row(struct survey *survey, const struct loop_counts *counts, uint32_t id,
                    struct table *table) {
    const struct source_loop *loop = &survey->source.loops.items[id];
    const struct result_site *site = &survey->source.map.result->sites.items[loop->site];
    union cell cells[FIELD_COUNT];
    fill(survey, counts, id, cells);
    table_add(table, &(struct row){.cells = cells, .place = report_place_of(site)});
    const struct loop_count *count = &counts->loops[id];
    if (count->reason)
        table_remark(table, 1, "%s: %s", count->is_counted ? "iterations not known" : "not counted",
                     count->reason);
}

struct error *tripcounts_report(struct profile *profile, const struct report_request *request,
                                struct table *table) {
    add_columns(table);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, SURVEY_TITLE_SELF));
    if (table->renderer == &text_renderer)
        table->columns[FIELD_COUNTS + FINDING_TRIPS].title = "Trips";
    CLEANUP(survey_deinit) struct survey survey = {0};
    TRY(survey_init(&survey, profile));
    CLEANUP(loop_counts_deinit) struct loop_counts counts;
    loop_counts_init(&counts, &survey.source);
    table_begin(table, survey.whole_ns);
    if (!counts.is_collected) {
        table_warn(table, "this result has no counts of loops; use 'sonde collect tripcounts'");
        return NULL;
    }
    bool is_filtered = selection_is_partial(profile->selection);
    CLEANUP(vector_deinit) u32_vector loops = {0};
    list_loops(&survey, &counts, table->for_people, is_filtered, &loops);
    AUTO_FREE union cell *keys = memory_allocate(loops.count + 1, sizeof *keys);
    for (size_t i = 0; i < loops.count; i++) {
        union cell cells[FIELD_COUNT];
        fill(&survey, &counts, loops.items[i], cells);
        keys[i] = cells[sorting.index];
    }
    AUTO_FREE uint32_t *order = sorting_order(&sorting, keys, loops.count);
    size_t shown = report_limit(request, USUAL_LOOPS);
    for (size_t i = 0; i < loops.count && i < shown; i++)
        add_row(&survey, &counts, loops.items[order[i]], table);
    if (loops.count > shown)
        table_remark(table, 0, "%zu more loop%s; raise --limit", loops.count - shown,
                     report_plural(loops.count - shown));
    table_note(table,
               "Trips are iterations per entry. FLOP and bytes leave out inner loops and callees.");
    if (is_filtered)
        table_warn(table, "filters only choose among the loops; the counts are of the whole run");
    return NULL;
}
