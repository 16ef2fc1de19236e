#include "report/compare_summary.h"

#include "profile/scan.h"

static void add_time(struct table *table, const char *name, uint64_t time_ns) {
    union cell cells[] = {cell_text(name), cell_number(time_ns)};
    table_add(table, &(struct row){.cells = cells});
}

/* What was measured, and not sampled, has no variance. */
static void add_measured(struct table *table, const struct profile *profile, const char *name,
                         uint64_t time_ns) {
    add_time(table, name, profile->selection->variance_unit_ns ? 0 : time_ns);
}

static void add_fact(struct table *table, const struct profile *profile, const char *name,
                     const char *fact) {
    uint64_t time_ns = result_number(profile->result, fact);
    bool applies = time_ns && !selection_is_partial(profile->selection);
    add_measured(table, profile, name, applies ? time_ns : CELL_BLANK);
}

static struct error *add_measure(struct table *table, const struct profile *profile,
                                 const struct measure *measure) {
    CLEANUP(scan_end) struct scan scan = scan_begin_measure(profile, measure, 0);
    while (!scan_is_done(&scan))
        TRY(scan_next(&scan));
    bool applies = measure->shown_with == SERIES_SAMPLES ||
                   sample_block_has_series(profile->result, measure->shown_with);
    uint64_t time_ns = applies ? scan.total_ns : CELL_BLANK;
    if (measure->series == SERIES_SAMPLES)
        add_time(table, measure->self_title, time_ns);
    else
        add_measured(table, profile, measure->self_title, time_ns);
    return NULL;
}

struct error *compare_summary_fill(const struct result *result,
                                   const struct report_request *request, struct table *table) {
    static const struct measure mpi = {
        .self_title = "MPI Time", .series = SERIES_MPI_CALLS, .shown_with = SERIES_MPI_CALLS};
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &request->selection));
    table_add_column(table, (struct column){"Metric", COLUMN_TEXT, 0, MATCH_NAME});
    table_add_column(table, (struct column){"Time", COLUMN_DURATION, 0, MATCH_SAMPLED});
    table_begin(table, 0);
    add_fact(table, &profile, "Elapsed Time", FACT_ELAPSED_NS);
    add_fact(table, &profile, "Paused Time", FACT_PAUSED_NS);
    for (size_t id = 0; id <= MEASURE_SPIN; id++)
        TRY(add_measure(table, &profile, &measure_table[id]));
    if (sample_block_has_series(result, SERIES_IO))
        TRY(add_measure(table, &profile, &measure_table[MEASURE_IO]));
    return add_measure(table, &profile, &mpi);
}
