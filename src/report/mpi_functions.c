/* The reports `mpi-functions`, `mpi-collectives` and `mpi-sizes`. */
#include "analysis/mpi_functions.h"
#include "analysis/waits.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/key_columns.h"
#include "report/mpi_table.h"

#include <string.h>

enum field {
    FIELD_FUNCTION,
    FIELD_KEY,
    FIELD_LOCATION,
    FIELD_SIZE_FROM,
    FIELD_SIZE_BELOW,
    FIELD_CALLS,
    FIELD_TIME,
    FIELD_SHARE,
    FIELD_BYTES,
    FIELD_CALL_BYTES,
    FIELD_CALL_TIME,
    FIELD_LEAST,
    FIELD_MEAN,
    FIELD_MOST,
    FIELD_LEAST_RANK,
    FIELD_MOST_RANK,
    FIELD_RANKS,
    FIELD_KIND,
    FIELD_COUNT,
};

static const struct column columns[FIELD_COUNT] = {
    [FIELD_FUNCTION] = {"Function", COLUMN_TEXT, 0, MATCH_NAME},
    [FIELD_LOCATION] = {"Source Location", COLUMN_TEXT, COLUMN_SPARSE, MATCH_PLACE},
    [FIELD_SIZE_FROM] = MPI_BYTES_COLUMN("At Least", 0, MATCH_NAME),
    [FIELD_SIZE_BELOW] = MPI_BYTES_COLUMN("Less Than", 0, MATCH_NAME),
    [FIELD_CALLS] = {"Calls", COLUMN_INTEGER, 0, MATCH_AMOUNT},
    [FIELD_TIME] = {"Time", COLUMN_TIME, COLUMN_BAR, MATCH_AMOUNT},
    [FIELD_SHARE] = {"Share", COLUMN_REAL, COLUMN_DETAIL},
    [FIELD_BYTES] = MPI_BYTES_COLUMN("Bytes", 0, MATCH_AMOUNT),
    [FIELD_CALL_BYTES] = MPI_BYTES_COLUMN("Bytes per Call", COLUMN_DETAIL, MATCH_NEVER),
    [FIELD_CALL_TIME] = {"Time per Call", COLUMN_DURATION, COLUMN_OPTIONAL},
    [FIELD_LEAST] = {"Minimum", COLUMN_DURATION, COLUMN_OPTIONAL},
    [FIELD_MEAN] = {"Mean", COLUMN_DURATION, COLUMN_OPTIONAL},
    [FIELD_MOST] = {"Maximum", COLUMN_DURATION, COLUMN_OPTIONAL},
    [FIELD_LEAST_RANK] = {"Minimum Rank", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_MOST_RANK] = {"Maximum Rank", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_RANKS] = {"Ranks", COLUMN_INTEGER, COLUMN_DETAIL},
    [FIELD_KIND] = {"Kind", COLUMN_TEXT, COLUMN_DETAIL},
};

struct variant {
    enum series series;
    bool only_collectives;
    const char *usual_keys; /* or NULL */
    const char *things;
};

struct function_table {
    const struct profile *profile;
    struct key_list keys;
    struct key_columns key_columns; /* they follow the function's */
    enum field fields[TABLE_COLUMN_LIMIT];
    struct mpi_functions totals;
    struct arena *arena;
};

static bool has_key_of(const struct key_list *keys, enum sample_column column) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->column == column)
            return true;
    return false;
}

static struct error *parse_keys(const char *text, enum series series, struct key_list *keys) {
    if (text)
        TRY(key_list_parse(text, keys));
    for (size_t i = 0; i < keys->count; i++) {
        const struct key *key = keys->keys[i];
        bool has_callers = series == SERIES_MPI_CALLS;
        if (key->column != SAMPLE_THREAD && !(key->column == SAMPLE_STACK && has_callers))
            return error_usage("these totals are not kept by %s; group them by %srank, host, "
                               "process or thread",
                               key->name, has_callers ? "function, source-line, " : "");
    }
    return NULL;
}

/* The function that a key names is the one that called MPI's. */
static void add_key_columns(struct function_table *report, struct table *table) {
    struct table own = {0};
    key_columns_add(&report->key_columns, &own, &report->keys);
    for (size_t i = 0; i < own.column_count; i++) {
        struct column column = own.columns[i];
        if (text_starts_with(column.title, "Function"))
            column.title = strchr(column.title, '(') ? "Caller (Full)" : "Caller";
        if (strcmp(column.title, "Module") == 0 && !key_list_has(&report->keys, KEY_MODULE))
            column.flags = COLUMN_DETAIL;
        report->fields[table->column_count] = FIELD_KEY;
        table_add_column(table, column);
    }
}

static bool is_shown(const struct key_list *keys, enum series series, enum field field) {
    if (field == FIELD_LOCATION)
        return key_list_has(keys, KEY_SOURCE_LINE);
    if (field == FIELD_SIZE_FROM || field == FIELD_SIZE_BELOW)
        return series == SERIES_MPI_SIZES;
    if (field >= FIELD_LEAST && field <= FIELD_RANKS)
        return series == SERIES_MPI_CALLS && !has_key_of(keys, SAMPLE_THREAD);
    return true;
}

static void add_columns(struct function_table *report, struct table *table, enum series series) {
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (field == FIELD_KEY) {
            add_key_columns(report, table);
        } else if (is_shown(&report->keys, series, field)) {
            report->fields[table->column_count] = field;
            table_add_column(table, columns[field]);
        }
    }
    /* The location says both in less room. */
    const char *const parts[] = {"Source File", "Source Line"};
    for (size_t i = 0; key_list_has(&report->keys, KEY_SOURCE_LINE) && i < COUNT_OF(parts); i++)
        if (table_find_column(table, parts[i]) < table->column_count)
            table->columns[table_find_column(table, parts[i])].flags |= COLUMN_DETAIL;
}

static union cell per_call(const struct mpi_amount *calls, uint64_t amount) {
    return cell_number(calls->count ? amount / calls->count : CELL_BLANK);
}

static union cell read_cell(const void *context, size_t row, size_t column) {
    const struct function_table *report = context;
    const struct mpi_function *function = &report->totals.functions.items[row];
    const struct mpi_amount *calls = &function->calls;
    const struct mpi_spread *spread = &function->spread;
    enum field field = report->fields[column];
    if (field == FIELD_KEY)
        return report->key_columns.fields[column - 1]->read(report->profile, &function->subject);
    if (field == FIELD_LOCATION)
        return cell_text(
            waits_location(report->arena, report->profile->result, function->subject.site));
    uint64_t below = UINT64_C(1) << function->size_class;
    double share = (double)calls->time_ns / (double)MAX(report->totals.sum.time_ns, 1);
    const union cell cells[FIELD_COUNT] = {
        [FIELD_FUNCTION] = cell_text(function->name),
        [FIELD_SIZE_FROM] = cell_number(below / 2),
        [FIELD_SIZE_BELOW] = cell_number(below),
        [FIELD_CALLS] = cell_number(calls->count),
        [FIELD_TIME] = cell_number(calls->time_ns),
        [FIELD_SHARE] = cell_number(real_to_bits(share)),
        [FIELD_BYTES] = cell_number(calls->bytes),
        [FIELD_CALL_BYTES] = per_call(calls, calls->bytes),
        [FIELD_CALL_TIME] = per_call(calls, calls->time_ns),
        [FIELD_LEAST] = cell_number(spread->least_ns),
        [FIELD_MEAN] = cell_number(spread->mean_ns),
        [FIELD_MOST] = cell_number(spread->most_ns),
        [FIELD_LEAST_RANK] = cell_number(spread->least_rank),
        [FIELD_MOST_RANK] = cell_number(spread->most_rank),
        [FIELD_RANKS] = cell_number(function->rank_count),
        [FIELD_KIND] = cell_text(mpi_kind_names[function->kind]),
    };
    return cells[field];
}

static struct row_place read_place(const void *context, size_t row) {
    const struct function_table *report = context;
    uint32_t id = report->totals.functions.items[row].subject.site;
    const struct result_site *site = &report->profile->result->sites.items[id];
    if (key_list_has(&report->keys, KEY_SOURCE_LINE))
        return report_place_of(site);
    return (struct row_place){key_list_has(&report->keys, KEY_FUNCTION) ? site->function : 0};
}

static void keep_collectives(struct mpi_functions *totals) {
    size_t kept = 0;
    VECTOR_FOR_EACH (function, &totals->functions)
        if (function->kind == MPI_IS_COLLECTIVE)
            totals->functions.items[kept++] = *function;
    totals->functions.count = kept;
}

static void function_table_deinit(struct function_table *report) {
    mpi_functions_deinit(&report->totals);
}

static struct error *write_variant(const struct variant *variant, const struct profile *profile,
                                   const struct report_request *request, struct table *table) {
    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(function_table_deinit) struct function_table report = {profile, .arena = &arena};
    TRY(parse_keys(request->group_by ? request->group_by : variant->usual_keys, variant->series,
                   &report.keys));
    add_columns(&report, table, variant->series);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Time"));
    TRY((variant->series == SERIES_MPI_SIZES ? mpi_functions_init_sizes : mpi_functions_init)(
        &report.totals, profile, &report.keys));
    if (variant->only_collectives)
        keep_collectives(&report.totals);

    table_begin(table, report.totals.sum.time_ns);
    mpi_table_add_rows(
        table, request, &sorting,
        &(struct row_source){&report, report.totals.functions.count, read_cell, read_place}, true);
    if (table->row_count)
        table_note(table, "Percentages are of the %.3f s that %s ranks spent in %s.%s",
                   (double)report.totals.sum.time_ns / NS_PER_S,
                   selection_is_partial(profile->selection) ? "the selected" : "all",
                   variant->series == SERIES_MPI_SIZES ? "these calls" : "MPI",
                   is_shown(&report.keys, variant->series, FIELD_MEAN)
                       ? " Minimum, mean and maximum are of one rank's time."
                       : "");
    mpi_table_add_warnings(table, profile, variant->series, variant->things);
    return NULL;
}

struct error *mpi_functions_report(struct profile *profile, const struct report_request *request,
                                   struct table *table) {
    static const struct variant variant = {SERIES_MPI_CALLS, .things = "MPI calls"};
    return write_variant(&variant, profile, request, table);
}

struct error *mpi_collectives_report(struct profile *profile, const struct report_request *request,
                                     struct table *table) {
    static const struct variant variant = {SERIES_MPI_CALLS, true, "function,source-line",
                                           "collective calls"};
    return write_variant(&variant, profile, request, table);
}

struct error *mpi_sizes_report(struct profile *profile, const struct report_request *request,
                               struct table *table) {
    static const struct variant variant = {SERIES_MPI_SIZES, .things = "MPI calls that move data"};
    return write_variant(&variant, profile, request, table);
}
