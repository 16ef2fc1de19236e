#include "analysis/call_counts.h"
#include "analysis/call_groups.h"
#include "profile/lookup.h"
#include "report/definitions.h"
#include "report/focus.h"
#include "report/key_columns.h"
#include "report/row_source.h"

#define USUAL_ROWS 30

/* They follow the columns that name a row. */
static const struct column amount_columns[] = {
    {"Calls", COLUMN_INTEGER, COLUMN_EARLY, MATCH_AMOUNT},
    {TITLE_SELF, COLUMN_TIME, 0, MATCH_SAMPLED},
    {TITLE_TOTAL, COLUMN_TIME, 0, MATCH_SAMPLED_TOTAL},
    {"Time per Call", COLUMN_DURATION, COLUMN_OPTIONAL},
};

struct rows {
    VECTOR(union cell) cells;
    size_t width;         /* the cells of a row */
    u32_vector functions; /* by row; 0 where it is about no one function */
    struct sorting sorting;
    uint64_t whole_ns;
};

static void rows_deinit(struct rows *rows) {
    vector_deinit(&rows->cells);
    vector_deinit(&rows->functions);
}

static struct error *finish_columns(struct rows *rows, struct table *table,
                                    const struct report_request *request, const char *usual_title) {
    for (size_t i = 0; i < COUNT_OF(amount_columns); i++)
        table_add_column(table, amount_columns[i]);
    rows->width = table->column_count;
    return sorting_init(&rows->sorting, table, request, usual_title);
}

static void finish_row(struct rows *rows, uint32_t function, uint64_t calls, struct amounts times) {
    bool has_mean = calls && calls != CELL_BLANK && times.total_ns > calls / 2;
    vector_push(&rows->cells, cell_number(calls));
    vector_push(&rows->cells, cell_number(times.self_ns));
    vector_push(&rows->cells, cell_number(times.total_ns));
    vector_push(&rows->cells,
                cell_number(has_mean ? (times.total_ns + calls / 2) / calls : CELL_BLANK));
    vector_push(&rows->functions, function);
}

/* Keys of threads alone divide the functions' rows. */
static struct error *parse_keys(const char *group_by, struct key_list *keys) {
    if (group_by)
        TRY(key_list_parse(group_by, keys));
    TRY(call_groups_check(keys));
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->column == SAMPLE_STACK)
            return NULL;
    keys->keys[keys->count++] = &key_table[KEY_FUNCTION];
    return NULL;
}

static struct error *gather_groups(struct rows *rows, struct profile *profile,
                                   const struct report_request *request, struct table *table) {
    struct key_list keys = {0};
    TRY(parse_keys(request->group_by, &keys));
    struct key_columns columns = {0};
    key_columns_add(&columns, table, &keys);
    TRY(finish_columns(rows, table, request, TITLE_SELF));
    CLEANUP(call_groups_deinit) struct call_groups groups = {0};
    TRY(call_groups_init(&groups, profile, &keys));
    rows->whole_ns = groups.grouping.total_ns;
    for (size_t i = 0; i < groups.calls.count; i++) {
        const struct group *group = &groups.grouping.groups.items[i];
        struct subject subject = grouping_subject(&groups.grouping, group);
        for (size_t field = 0; field < columns.count; field++)
            vector_push(&rows->cells, columns.fields[field]->read(profile, &subject));
        uint32_t function = profile->result->sites.items[subject.site].function;
        finish_row(rows, key_list_has(&keys, KEY_FUNCTION) ? function : 0, groups.calls.items[i],
                   (struct amounts){group->self_ns, group->total_ns});
    }
    return NULL;
}

/* Marks the functions that a name stands for. */
static struct error *find_named(const struct result *result, const char *name, bool *named) {
    uint32_t id = lookup_id(name);
    if (id && id < result->functions.count) {
        named[id] = true;
        return NULL;
    }
    enum lookup_match best = lookup_best_match(result, name);
    if (best == MATCH_NONE)
        return lookup_unknown_function(result, name);
    for (id = 1; id < result->functions.count; id++)
        named[id] = lookup_match_function(&result->functions.items[id], name) == best;
    return NULL;
}

static struct error *gather_arcs(struct rows *rows, struct profile *profile,
                                 const struct report_request *request, struct table *table) {
    const struct result *result = profile->result;
    if (request->group_by)
        return error_usage("the calls report takes --group-by or --source-object, not both; "
                           "--filter chooses threads for the latter");
    const char *name = NULL;
    TRY(focus_parse(request->source_object, &name));
    AUTO_FREE bool *named = memory_allocate(result->functions.count, sizeof *named);
    TRY(find_named(result, name, named));
    table_add_column(table, (struct column){"Caller", COLUMN_FUNCTION, 0, MATCH_NAME});
    table_add_column(table, (struct column){"Function", COLUMN_FUNCTION, 0, MATCH_NAME});
    TRY(finish_columns(rows, table, request, TITLE_TOTAL));
    CLEANUP(call_counts_deinit) struct call_counts counts = {0};
    TRY(call_counts_init(&counts, profile));
    rows->whole_ns = counts.total_ns;
    VECTOR_FOR_EACH (arc, &counts.arcs) {
        if (!named[arc->caller] && !named[arc->callee])
            continue;
        vector_push(&rows->cells, cell_text(arc->caller ? result->functions.items[arc->caller].name
                                                        : marker_name(MARKER_UNKNOWN)));
        vector_push(&rows->cells, cell_text(result->functions.items[arc->callee].name));
        finish_row(rows, named[arc->callee] ? arc->caller : arc->callee,
                   counts.functions[arc->callee].is_counted ? arc->calls : CELL_BLANK, arc->times);
    }
    return NULL;
}

static union cell read_cell(const void *context, size_t row, size_t column) {
    const struct rows *rows = context;
    return rows->cells.items[row * rows->width + column];
}

static struct row_place read_place(const void *context, size_t row) {
    return (struct row_place){((const struct rows *)context)->functions.items[row]};
}

struct error *calls_report(struct profile *profile, const struct report_request *request,
                           struct table *table) {
    CLEANUP(rows_deinit) struct rows rows = {0};
    TRY((request->source_object ? gather_arcs : gather_groups)(&rows, profile, request, table));
    report_begin(table, profile, rows.whole_ns);
    struct row_source source = {&rows, rows.functions.count, read_cell, read_place};
    report_note_more_rows(
        table, row_source_add(&source, table, &rows.sorting, report_limit(request, USUAL_ROWS)));
    if (!call_counts_exist(profile->result))
        table_warn(table, "this result has no counts; 'sonde collect calls' makes them for code "
                          "compiled with -pg, -finstrument-functions or "
                          "-fpatchable-function-entry=5");
    else if (!call_counts_follow_selection(profile))
        table_warn(table, "the counts are left out, as they can only be filtered by time, "
                          "function, module, source-file, thread, process, rank or host");
    return NULL;
}
