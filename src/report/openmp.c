/* The report `openmp`. */
#include "analysis/openmp.h"
#include "report/definitions.h"
#include "report/row_source.h"

#define USUAL_ROWS 30
#define FIELD(name) offsetof(struct openmp_costs, name)

enum {
    NAME_COLUMNS = 2
};

static const struct {
    struct column column;
    size_t offset;
} measures[] = {
    {{"Instances", COLUMN_INTEGER, 0, MATCH_AMOUNT}, FIELD(instances)},
    {{"Threads", COLUMN_INTEGER, COLUMN_OPTIONAL, MATCH_TRAIT}, FIELD(threads)},
    {{"Elapsed Time", COLUMN_DURATION, 0, MATCH_AMOUNT}, FIELD(elapsed_ns)},
    {{"Imbalance", COLUMN_DURATION, 0, MATCH_AMOUNT}, FIELD(imbalance_ns)},
    {{"Lock Wait Time", COLUMN_DURATION, COLUMN_OPTIONAL, MATCH_AMOUNT}, FIELD(lock_wait_ns)},
    {{"Potential Gain", COLUMN_DURATION, 0, MATCH_AMOUNT}, FIELD(gain_ns)},
    {{TITLE_SELF, COLUMN_DURATION, COLUMN_DETAIL, MATCH_SAMPLED}, FIELD(cpu_ns)},
    {{"Spin Time", COLUMN_DURATION, COLUMN_OPTIONAL, MATCH_SAMPLED}, FIELD(spin_ns)},
};

static union cell read_cell(const void *context, size_t row, size_t index) {
    const struct openmp_region *region = &((const struct openmp *)context)->regions.items[row];
    if (index < NAME_COLUMNS)
        return cell_text(index ? region->function : region->name);
    return cell_number(
        *(const uint64_t *)((const char *)&region->costs + measures[index - NAME_COLUMNS].offset));
}

static void add_notes(const struct openmp *openmp, struct table *table) {
    double recorded_ns = (double)openmp->recorded_ns;
    if (!openmp->recorded_ns)
        return;
    table_note(table, "Serial time, outside all regions: %.3f s of %.3f s (%.1f%%).",
               (double)openmp->serial_ns / 1e9, recorded_ns / 1e9,
               100 * (double)openmp->serial_ns / recorded_ns);
    table_note(table, "Potential gain, without imbalance and lock waits: %.3f s (%.1f%%).",
               (double)openmp->gain_ns / 1e9, 100 * (double)openmp->gain_ns / recorded_ns);
    if (openmp->processes > 1)
        table_note(table, "Those are means over %zu processes, and the rows are their sums.",
                   openmp->processes);
}

struct error *openmp_report(struct profile *profile, const struct report_request *request,
                            struct table *table) {
    table_add_column(table, (struct column){"Region", COLUMN_FUNCTION, 0, MATCH_PLACE});
    table_add_column(table, (struct column){"Function", COLUMN_FUNCTION, COLUMN_DETAIL});
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        table_add_column(table, measures[i].column);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Elapsed Time"));
    CLEANUP(openmp_deinit) struct openmp openmp = {0};
    TRY(openmp_init(&openmp, profile));
    table_begin(table, openmp.total.cpu_ns);
    struct row_source rows = {&openmp, openmp.regions.count, read_cell};
    report_note_more_rows(
        table, row_source_add(&rows, table, &sorting, report_limit(request, USUAL_ROWS)));
    add_notes(&openmp, table);
    if (!openmp.regions.count && selection_is_partial(profile->selection))
        table_warn(table, "no OpenMP regions match the filters");
    else if (!openmp.regions.count)
        table_warn(
            table,
            "no OpenMP regions were recorded; that takes 'sonde collect threading' or --knob "
            "analyze-openmp=true, and a dynamically linked 64-bit program that Sonde starts");
    report_warn_if_partial(table, profile);
    return NULL;
}
