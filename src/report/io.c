/* The report `io`. */
#include "base/text.h"
#include "report/definitions.h"
#include "report/io_table.h"

#define USUAL_ROWS 30

static const struct column amounts[] = {
    {"Bytes Read", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_EARLY, MATCH_AMOUNT},
    {"Bytes Written", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_EARLY, MATCH_AMOUNT},
    {"Calls", COLUMN_INTEGER, COLUMN_EARLY, MATCH_AMOUNT},
    {"Time", COLUMN_TIME, 0, MATCH_AMOUNT},
};

void io_table_add_columns(struct table *table, struct key_columns *columns,
                          const struct key_list *keys) {
    key_columns_add(columns, table, keys);
    size_t module = table_find_column(table, "Module");
    if (module < table->column_count && !key_list_has(keys, KEY_MODULE))
        table->columns[module].flags = COLUMN_DETAIL;
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        table_add_column(table, amounts[i]);
}

static union cell read_cell(const void *context, size_t row, size_t index) {
    const struct io_rows *rows = context;
    const struct key_columns *columns = rows->columns;
    const struct io_group *group = &rows->totals->groups.items[row];
    if (index < columns->count)
        return columns->fields[index]->read(rows->profile, &group->subject);
    const struct io_sums *sums = &group->sums;
    const uint64_t values[COUNT_OF(amounts)] = {sums->read_bytes, sums->written_bytes, sums->calls,
                                                sums->time_ns};
    return cell_number(values[index - columns->count]);
}

struct row_source io_table_row_source(const struct io_rows *rows) {
    return (struct row_source){rows, rows->totals->groups.count, read_cell};
}

char *io_table_describe_unseen(const struct io_totals *totals) {
    if (!totals->unseen.read_bytes && !totals->unseen.written_bytes)
        return NULL;
    return memory_format("The kernel counted another %s read and %s written, by the loader, raw "
                         "system calls or the C library itself.",
                         text_of_bytes(totals->unseen.read_bytes).text,
                         text_of_bytes(totals->unseen.written_bytes).text);
}

static void add_notes(struct table *table, const struct profile *profile,
                      const struct io_totals *totals, size_t hidden_rows) {
    if (!io_totals_exist(profile->result)) {
        report_warn_of_none(table, profile->result, "I/O calls", "io");
        return;
    }
    bool is_partial = selection_is_partial(profile->selection);
    if (!totals->groups.count)
        table_warn(table, is_partial ? "no I/O matches the filters" : "no I/O was seen");
    report_note_more_rows(table, hidden_rows);
    AUTO_FREE char *unseen = is_partial ? NULL : io_table_describe_unseen(totals);
    if (unseen)
        table_note(table, "%s", unseen);
    table_note(table, "Mapped files and io_uring are not counted.");
}

struct error *io_report(struct profile *profile, const struct report_request *request,
                        struct table *table) {
    struct key_list keys = io_totals_usual_keys();
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    TRY(key_list_prepare(&keys, profile));
    struct key_columns columns = {0};
    io_table_add_columns(table, &columns, &keys);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Time"));
    CLEANUP(io_totals_deinit) struct io_totals totals = {0};
    TRY(io_totals_init(&totals, profile, &keys));

    table_begin(table, totals.all.time_ns);
    struct io_rows rows = {&columns, profile, &totals};
    struct row_source source = io_table_row_source(&rows);
    size_t hidden_rows =
        row_source_add(&source, table, &sorting, report_limit(request, USUAL_ROWS));
    add_notes(table, profile, &totals, hidden_rows);
    report_warn_if_partial(table, profile);
    return NULL;
}
