#include "base/interner.h"
#include "report/definitions.h"
#include "report/row_source.h"

/* Merges the result's rows, which each cover one chunk of the journal, by name. */
static void merge_rows(const struct profile *profile, struct interner *names,
                       struct result_counter *merged) {
    const struct selection *selection = profile->selection;
    for (size_t id = 1; id < profile->result->counters.count; id++) {
        const struct result_counter *row = &profile->result->counters.items[id];
        if (row->time_ns < selection->from_ns ||
            (selection->to_ns && row->time_ns >= selection->to_ns))
            continue;
        struct result_counter *sum = &merged[interner_add(names, row->name) - 1];
        sum->name = row->name;
        if (!sum->updates || real_from_bits(row->least) < real_from_bits(sum->least))
            sum->least = row->least;
        if (!sum->updates || real_from_bits(row->most) > real_from_bits(sum->most))
            sum->most = row->most;
        sum->last = row->last;
        sum->updates += row->updates;
    }
}

static union cell read_cell(const void *merged, size_t row, size_t column) {
    const struct result_counter *sum = (const struct result_counter *)merged + row;
    const union cell cells[] = {cell_text(sum->name), cell_number(sum->updates),
                                cell_number(sum->least), cell_number(sum->most),
                                cell_number(sum->last)};
    return cells[column];
}

struct error *counters_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    static const struct column columns[] = {{"Counter", COLUMN_TEXT},
                                            {"Updates", COLUMN_INTEGER},
                                            {"Least", COLUMN_REAL},
                                            {"Most", COLUMN_REAL},
                                            {"Last", COLUMN_REAL}};
    if (profile->selection->filters.count)
        return error_usage("the counters report takes --time-filter, and no --filter");
    CLEANUP(interner_deinit) struct interner names = {0};
    AUTO_FREE struct result_counter *merged =
        memory_allocate(profile->result->counters.count, sizeof *merged);
    merge_rows(profile, &names, merged);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, columns[i]);
    table_begin(table, 0);
    struct row_source rows = {merged, names.strings.count, read_cell};
    report_note_more_rows(
        table, row_source_add(&rows, table, NULL, report_limit(request, REPORT_ALL_ROWS)));
    if (!rows.count)
        table_warn(table,
                   "no counters were recorded; a program sets them with ITT's __itt_counter calls");
    report_warn_if_partial(table, profile);
    return NULL;
}
