/* A row for each limit of the machine, with one thread and with all. */
#include "analysis/roofline_roofs.h"
#include "report/definitions.h"
#include "report/roof_table.h"

enum field {
    FIELD_NAME,
    FIELD_THREADS,
    FIELD_GFLOPS,
    FIELD_BANDWIDTH,
    FIELD_PER_THREAD,
    FIELD_WORKING_SET,
    FIELD_KERNEL,
    FIELD_QUALITY,
    FIELD_COUNT,
};

static const struct column columns[FIELD_COUNT] = {
    [FIELD_NAME] = {"Roof", COLUMN_TEXT, COLUMN_VITAL},
    [FIELD_THREADS] = {"Threads", COLUMN_INTEGER},
    [FIELD_GFLOPS] = {"GFLOPS", COLUMN_REAL},
    [FIELD_BANDWIDTH] = {"GB/s", COLUMN_REAL},
    [FIELD_PER_THREAD] = {"Per Thread", COLUMN_REAL},
    [FIELD_WORKING_SET] = {"Working Set", COLUMN_INTEGER, COLUMN_IN_BYTES},
    [FIELD_KERNEL] = {"Kernel", COLUMN_TEXT, COLUMN_OPTIONAL},
    [FIELD_QUALITY] = {"Quality", COLUMN_TEXT, COLUMN_SPARSE},
};

static bool add_roof(struct table *table, const struct result_roof *roof) {
    double rate = (double)roof->rate / GIGA;
    bool is_bandwidth = roof_is_bandwidth(roof->kind);
    union cell cells[FIELD_COUNT] = {
        [FIELD_NAME] = cell_text(roofline_roof_name(roof)),
        [FIELD_THREADS] = cell_number(roof->threads),
        [FIELD_GFLOPS] = roof_table_figure(is_bandwidth ? 0 : rate, 4),
        [FIELD_BANDWIDTH] = roof_table_figure(is_bandwidth ? rate : 0, 4),
        [FIELD_PER_THREAD] = roof_table_figure(rate / roof->threads, 4),
        [FIELD_WORKING_SET] = cell_nonzero(roof->working_set_bytes),
        [FIELD_KERNEL] = cell_text(roof->kernel),
        [FIELD_QUALITY] = cell_text(roof->is_disturbed ? "Disturbed" : ""),
    };
    return table_add(table, &(struct row){.cells = cells});
}

struct error *roofs_report(struct profile *profile, const struct report_request *request,
                           struct table *table) {
    for (size_t i = 0; i < FIELD_COUNT; i++)
        table_add_column(table, columns[i]);
    table_begin(table, 0);
    size_t limit = report_limit(request, REPORT_ALL_ROWS), count = 0;
    VECTOR_FOR_EACH (roof, &profile->result->roofs)
        if (roofline_roof_name(roof) && count++ < limit && !add_roof(table, roof))
            return NULL;
    if (count > limit)
        table_note(table, "%zu more roof%s; --limit N shows more.", count - limit,
                   report_plural(count - limit));
    roof_table_warn(table, profile->result);
    return NULL;
}
