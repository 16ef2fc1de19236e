#include "report/allocations.h"

#include "base/text.h"
#include "report/definitions.h"

#define USUAL_ROWS 30
#define TITLE_AT_PEAK "Bytes At Peak"

/* They follow the keys' columns: by kind the bytes, the blocks, and by kind the errors. */
static const struct column amount_columns[] = {
    {"Allocated Bytes", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_EARLY, MATCH_AMOUNT},
    {TITLE_AT_PEAK, COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_EARLY, MATCH_AMOUNT},
    {"Bytes At Exit", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_EARLY, MATCH_AMOUNT},
    {"Blocks", COLUMN_INTEGER, COLUMN_EARLY, MATCH_AMOUNT},
    {"Allocated Error", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_SPARSE | COLUMN_OPTIONAL},
    {"Peak Error", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_SPARSE | COLUMN_OPTIONAL},
    {"Exit Error", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_SPARSE | COLUMN_OPTIONAL},
};

void allocations_add_columns(struct key_columns *columns, struct table *table,
                             const struct key_list *keys) {
    key_columns_add(columns, table, keys);
    for (size_t i = 0; i < COUNT_OF(amount_columns); i++)
        table_add_column(table, amount_columns[i]);
}

static union cell read_cell(const void *context, size_t row, size_t index) {
    const struct allocation_rows *rows = context;
    const struct key_columns *columns = rows->columns;
    const struct allocation_group *group = &rows->allocations->groups.items[row];
    if (index < columns->count)
        return columns->fields[index]->read(rows->profile, &group->subject);
    index -= columns->count;
    if (index < ALLOCATION_KIND_COUNT)
        return cell_number(group->of[index].bytes);
    if (index == ALLOCATION_KIND_COUNT)
        return cell_number(group->of[ALLOCATION_TOTAL].blocks);
    return cell_nonzero(allocation_error(group->of[index - ALLOCATION_KIND_COUNT - 1]));
}

static struct row_place read_place(const void *context, size_t row) {
    const struct allocation_rows *rows = context;
    uint32_t site = rows->allocations->groups.items[row].subject.site;
    return (struct row_place){rows->profile->result->sites.items[site].function};
}

struct row_source allocations_row_source(const struct allocation_rows *rows,
                                         const struct table *table) {
    bool has_functions = table_find_column(table, "Function") < table->column_count;
    return (struct row_source){rows, rows->allocations->groups.count, read_cell,
                               has_functions ? read_place : NULL};
}

void allocations_describe_sums(const struct allocations *allocations, struct buffer *text) {
    const char *const words[ALLOCATION_KIND_COUNT] = {
        " allocated, ",
        allocations->process_count > 1 ? " at the processes' own peaks, " : " at the peak, ",
        " at exit"};
    for (size_t kind = 0; kind < ALLOCATION_KIND_COUNT; kind++) {
        buffer_append_text(text, text_of_bytes(allocations->sums[kind].bytes).text);
        if (allocations->sums[kind].variance > 0) {
            buffer_append_text(text, " +/- ");
            buffer_append_text(text, text_of_bytes(allocation_error(allocations->sums[kind])).text);
        }
        buffer_append_text(text, words[kind]);
    }
}

static void add_notes(const struct allocations *allocations, struct table *table,
                      const struct profile *profile) {
    if (!allocations->recorded) {
        report_warn_of_none(table, profile->result, "allocations", "memory-consumption");
        return;
    }
    CLEANUP(buffer_deinit) struct buffer sums = {0};
    allocations_describe_sums(allocations, &sums);
    table_note(table, "%s: %s.", selection_is_partial(profile->selection) ? "Selected" : "In all",
               buffer_text(&sums));
    double variance = 0;
    for (size_t kind = 0; kind < ALLOCATION_KIND_COUNT; kind++)
        variance += allocations->sums[kind].variance;
    if (variance > 0)
        table_note(table, "Frequent small blocks were sampled. An error is two standard errors.");
    report_warn_if_partial(table, profile);
}

struct error *allocations_report(struct profile *profile, const struct report_request *request,
                                 struct table *table) {
    struct key_list keys = {{&key_table[KEY_FUNCTION]}, 1};
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    struct key_columns columns = {0};
    allocations_add_columns(&columns, table, &keys);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, TITLE_AT_PEAK));
    CLEANUP(allocations_deinit) struct allocations allocations = {0};
    TRY(allocations_init(&allocations, profile, &keys));

    table_begin(table, 0);
    struct allocation_rows rows = {&columns, profile, &allocations};
    struct row_source source = allocations_row_source(&rows, table);
    report_note_more_rows(
        table, row_source_add(&source, table, &sorting, report_limit(request, USUAL_ROWS)));
    add_notes(&allocations, table, profile);
    return NULL;
}
