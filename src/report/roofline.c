/* A row for each counted loop: its work, its rates, and the roof above it. */
#include "analysis/roofline.h"

#include "report/definitions.h"
#include "report/roof_table.h"
#include "report/sorting.h"
#include "report/survey_table.h"

#define USUAL_LOOPS 20
#define NOTABLE_SHARE 0.1
#define DIGITS_FOR_PEOPLE 3
#define DIGITS_FOR_PROGRAMS 6

enum field {
    FIELD_ID,
    FIELD_FUNCTION,
    FIELD_LOCATION,
    FIELD_SELF,
    FIELD_GFLOPS,
    FIELD_BANDWIDTH,
    FIELD_INTENSITY,
    FIELD_BOUND,
    FIELD_HEADROOM,
    FIELD_PEAK_HEADROOM,
    FIELD_THREADS,
    FIELD_PRECISION,
    FIELD_ENTRIES,
    FIELD_ITERATIONS,
    FIELD_FLOP,
    FIELD_BYTES,
    FIELD_MODULE,
    FIELD_CAVEAT,
    FIELD_COUNT,
};

static const struct column columns[FIELD_COUNT] = {
    [FIELD_ID] = {"ID", COLUMN_INTEGER},
    [FIELD_FUNCTION] = {"Function", COLUMN_FUNCTION},
    [FIELD_LOCATION] = {"Source Location", COLUMN_PATH},
    [FIELD_SELF] = {SURVEY_TITLE_SELF, COLUMN_TIME},
    [FIELD_GFLOPS] = {"GFLOPS", COLUMN_REAL},
    [FIELD_BANDWIDTH] = {"GB/s", COLUMN_REAL, COLUMN_OPTIONAL},
    [FIELD_INTENSITY] = {"Arithmetic Intensity", COLUMN_REAL},
    [FIELD_BOUND] = {"Bound By", COLUMN_TEXT, COLUMN_VITAL},
    [FIELD_HEADROOM] = {"Headroom", COLUMN_REAL},
    [FIELD_PEAK_HEADROOM] = {"Peak Headroom", COLUMN_REAL, COLUMN_DETAIL},
    [FIELD_THREADS] = {"Threads", COLUMN_INTEGER, COLUMN_OPTIONAL},
    [FIELD_PRECISION] = {"Precision", COLUMN_TEXT, COLUMN_DETAIL},
    [FIELD_ENTRIES] = {"Entries", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_ITERATIONS] = {"Iterations", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_FLOP] = {"FLOP", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_BYTES] = {"Bytes", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_MODULE] = {"Module", COLUMN_TEXT, COLUMN_DETAIL},
    [FIELD_CAVEAT] = {"Caveat", COLUMN_TEXT, COLUMN_SPARSE},
};

static const char *precision_of(const struct work_count *work) {
    if (work->single_flop)
        return work->double_flop ? "Mixed" : "Single";
    return work->double_flop ? "Double" : "";
}

static const char *caveat_of(const struct roofline *roofline, const struct roofline_loop *loop) {
    if (!loop->has_rates && !roofline->mismatch)
        return "Few samples";
    const struct work_count *work = &loop->count->self;
    return work->flop_is_bound || work->bytes_are_bound ? "Masked: at most" : "";
}

static void fill(struct roofline *roofline, const struct roofline_loop *loop, int digits,
                 union cell *cells) {
    const struct result_function *function = survey_function(&roofline->survey, loop->id);
    const struct loop_count *count = loop->count;
    uint64_t flop = work_count_flop(&count->self), bytes = work_count_bytes(&count->self);
    cells[FIELD_ID] = cell_nonzero(roofline->survey.loops[loop->id].number);
    cells[FIELD_FUNCTION] = cell_text(function->name);
    cells[FIELD_LOCATION] = cell_text(survey_source_location(&roofline->survey, loop->id));
    cells[FIELD_SELF] = cell_number(loop->self_ns);
    cells[FIELD_GFLOPS] = roof_table_figure(loop->flop_per_s / GIGA, digits);
    cells[FIELD_BANDWIDTH] = roof_table_figure(loop->bytes_per_s / GIGA, digits);
    cells[FIELD_INTENSITY] = roof_table_figure(bytes ? (double)flop / (double)bytes : 0, digits);
    cells[FIELD_BOUND] = cell_text(loop->bound.name ? loop->bound.name : "");
    cells[FIELD_HEADROOM] = roof_table_figure(loop->bound.headroom, digits);
    cells[FIELD_PEAK_HEADROOM] = roof_table_figure(loop->bound.peak_headroom, digits);
    cells[FIELD_THREADS] = cell_nonzero(loop->threads);
    cells[FIELD_PRECISION] = cell_text(precision_of(&count->self));
    cells[FIELD_ENTRIES] = cell_number(count->entries);
    cells[FIELD_ITERATIONS] = cell_number(count->has_iterations ? count->iterations : CELL_BLANK);
    cells[FIELD_FLOP] = cell_number(flop);
    cells[FIELD_BYTES] = cell_number(bytes);
    cells[FIELD_MODULE] = cell_text(roofline->profile.result->modules.items[function->module].name);
    cells[FIELD_CAVEAT] = cell_text(caveat_of(roofline, loop));
}

static void add_rows(struct roofline *roofline, const struct sorting *sorting, size_t limit,
                     struct table *table) {
    size_t count = roofline->loops.count;
    union cell cells[FIELD_COUNT];
    AUTO_FREE union cell *keys = memory_allocate(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        fill(roofline, &roofline->loops.items[i], DIGITS_FOR_PROGRAMS, cells);
        keys[i] = cells[sorting->index];
    }
    AUTO_FREE uint32_t *order = sorting_order(sorting, keys, count);
    bool is_data = table->renderer == &csv_renderer || table->renderer == &json_renderer;
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct roofline_loop *loop = &roofline->loops.items[order[i]];
        uint32_t site_id = roofline->survey.source.loops.items[loop->id].site;
        const struct result_site *site = &roofline->profile.result->sites.items[site_id];
        fill(roofline, loop, is_data ? DIGITS_FOR_PROGRAMS : DIGITS_FOR_PEOPLE, cells);
        struct row row = {.cells = cells, .place = report_place_of(site)};
        if (!table_add(table, &row))
            return;
    }
    if (count > limit)
        table_remark(table, 0, "%zu more loop%s; raise --limit", count - limit,
                     report_plural(count - limit));
}

static void warn_of_gaps(const struct roofline *roofline, bool is_partial, struct table *table) {
    const struct result *result = roofline->profile.result;
    uint32_t threads = 0, measured = roofline_measured_threads(result);
    VECTOR_FOR_EACH (loop, &roofline->loops)
        threads = MAX(threads, loop->has_rates ? loop->threads : 0);
    double uncounted = survey_share(&roofline->survey, roofline->uncounted_ns);
    if (roofline->mismatch)
        table_warn(table,
                   "there are no rates, as the counts and the times cover different work: %s",
                   roofline->mismatch);
    if (is_partial)
        table_warn(table, "filters only choose among the loops; the figures are of the whole run");
    if (uncounted >= NOTABLE_SHARE)
        table_warn(table,
                   "%.0f%% of the time is in loops that were not counted; see "
                   "'sonde report survey'",
                   100 * uncounted);
    if (measured && threads > measured)
        table_warn(table,
                   "%u threads shared a loop, but the roofs were measured on %u CPU%s; "
                   "those of L3 and DRAM may be too high, so count without binding ranks to CPUs",
                   threads, measured, report_plural(measured));
    roof_table_warn(table, result);
}

struct error *roofline_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    for (size_t i = 0; i < FIELD_COUNT; i++)
        table_add_column(table, columns[i]);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, SURVEY_TITLE_SELF));
    if (table->renderer == &text_renderer)
        table->columns[FIELD_INTENSITY].title = "FLOP/Byte";
    CLEANUP(roofline_deinit) struct roofline roofline = {0};
    TRY(roofline_init(&roofline, profile));
    table_begin(table, roofline.survey.whole_ns);
    if (!roofline.counts.is_collected) {
        table_warn(table, "this result has no counts of loops; use 'sonde collect roofline'");
        return NULL;
    }
    add_rows(&roofline, &sorting, report_limit(request, USUAL_LOOPS), table);
    table_note(table, "Rates are per thread, for a loop's own instructions. Headroom is how many "
                      "times faster it would be at the nearest roof above it.");
    table_note(table,
               "Which cache served a loop is not seen, only which ones its data fit in. With much "
               "headroom, it is slow for another reason than its roof.");
    warn_of_gaps(&roofline, selection_is_partial(profile->selection), table);
    return NULL;
}
