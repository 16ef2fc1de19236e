/* The report `waits`. */
#include "analysis/waits.h"

#include "base/clock.h"
#include "report/blocked.h"
#include "report/definitions.h"
#include "report/key_columns.h"
#include "report/sorting.h"
#include "store/sample_block.h"

#define USUAL_ROWS 30
/* By tier. Each has its own, so that a long tail of contention hides no long wait. */
static const size_t usual_tier_rows[WAIT_TIER_COUNT] = {15, 15, 5};

enum wait_column {
    WAIT_COLUMN_TIME,
    WAIT_COLUMN_COUNT,
    WAIT_COLUMN_SPIN,
    WAIT_COLUMN_CONTENTION,
    WAIT_COLUMN_IDLE,
    WAIT_COLUMN_ROLE,
    WAIT_COLUMN_LOCATION,
    WAIT_COLUMN_HOLDER_LOCATION,
    WAIT_COLUMN_LIMIT,
};

struct wait_table {
    const struct profile *profile;
    struct table *table;
    struct key_columns keys;
    enum wait_column extras[WAIT_COLUMN_LIMIT]; /* the columns after the keys' */
    struct waits waits;
    struct arena arena;
    size_t hidden_rows;
    uint64_t hidden_ns;
};

static void wait_table_deinit(struct wait_table *report) {
    waits_deinit(&report->waits);
    arena_deinit(&report->arena);
}

static void add_columns(struct wait_table *report, const struct key_list *keys) {
    static const struct column columns[WAIT_COLUMN_LIMIT] = {
        {"Wait Time", COLUMN_TIME, COLUMN_BAR, MATCH_AMOUNT},
        {"Wait Count", COLUMN_INTEGER, COLUMN_EARLY, MATCH_AMOUNT},
        {"Spin Time", COLUMN_TIME, COLUMN_BARE | COLUMN_SPARSE, MATCH_SAMPLED},
        {"Contention Time", COLUMN_TIME, COLUMN_BARE | COLUMN_SPARSE, MATCH_AMOUNT},
        {"Idle Time", COLUMN_TIME, COLUMN_BARE | COLUMN_SPARSE, MATCH_AMOUNT},
        {"Role", COLUMN_TEXT, COLUMN_DETAIL},
        {"Source Location", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SPARSE},
        {"Holder Location", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SPARSE},
    };
    struct table *table = report->table;
    key_columns_add(&report->keys, table, keys);
    size_t module = table_find_column(table, "Module");
    if (module < table->column_count && !key_list_has(keys, KEY_MODULE))
        table->columns[module].flags = COLUMN_DETAIL;
    bool by_object = key_list_has(keys, KEY_SYNC_OBJECT);
    bool omitted[WAIT_COLUMN_LIMIT] = {
        [WAIT_COLUMN_CONTENTION] = by_object,
        [WAIT_COLUMN_IDLE] = by_object,
        [WAIT_COLUMN_ROLE] = !by_object,
        [WAIT_COLUMN_LOCATION] = !key_list_has(keys, KEY_FUNCTION),
        [WAIT_COLUMN_HOLDER_LOCATION] = !key_list_has(keys, KEY_HOLDER),
    };
    for (enum wait_column column = 0; column < WAIT_COLUMN_LIMIT; column++) {
        if (omitted[column])
            continue;
        report->extras[table->column_count - report->keys.count] = column;
        table_add_column(table, columns[column]);
    }
}

static union cell read_cell(struct wait_table *report, const struct wait_group *group,
                            size_t index) {
    const struct result *result = report->profile->result;
    if (index < report->keys.count)
        return report->keys.fields[index]->read(report->profile, &group->subject);
    switch (report->extras[index - report->keys.count]) {
    case WAIT_COLUMN_TIME:
        return cell_number(group->wait_ns);
    case WAIT_COLUMN_COUNT:
        return cell_number(group->count);
    case WAIT_COLUMN_SPIN:
        return cell_number(group->spin_ns);
    case WAIT_COLUMN_CONTENTION:
        return cell_number(group->tier_ns[WAIT_TIER_CONTENTION]);
    case WAIT_COLUMN_IDLE:
        return cell_number(group->tier_ns[WAIT_TIER_IDLE]);
    case WAIT_COLUMN_ROLE:
        return cell_text(
            waits_role_name(&result->objects.items[group->subject.columns[SAMPLE_OBJECT]]));
    case WAIT_COLUMN_LOCATION:
        return cell_text(waits_location(&report->arena, result, group->site));
    default:
        return cell_text(waits_location(&report->arena, result, group->holder_site));
    }
}

static void add_row(struct wait_table *report, const struct wait_group *group, bool shown) {
    if (!shown) {
        report->hidden_rows++;
        report->hidden_ns += group->wait_ns;
        return;
    }
    union cell cells[TABLE_COLUMN_LIMIT];
    for (size_t index = 0; index < report->table->column_count; index++)
        cells[index] = read_cell(report, group, index);
    table_add(report->table, &(struct row){.cells = cells});
}

static void add_sorted(struct wait_table *report, const struct sorting *sorting, size_t limit) {
    const struct wait_group *groups = report->waits.groups.items;
    size_t count = report->waits.groups.count;
    AUTO_FREE union cell *cells = memory_allocate(count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = read_cell(report, &groups[i], sorting->index);
    AUTO_FREE uint32_t *order = sorting_order(sorting, cells, count);
    for (size_t i = 0; i < count; i++)
        add_row(report, &groups[order[i]], i < limit);
}

static void add_tiers(struct wait_table *report, const struct report_request *request) {
    static const char *const headings[WAIT_TIER_COUNT] = {"Contention for locks", "Other waits",
                                                          "Idle workers"};
    struct table *table = report->table;
    size_t rows[WAIT_TIER_COUNT] = {0};
    VECTOR_FOR_EACH (group, &report->waits.groups) {
        size_t place = rows[group->tier]++;
        bool shown = request->limit ? table->row_count < request->limit
                                    : place < report_limit(request, usual_tier_rows[group->tier]);
        if (shown && !place && table->row_count)
            table_remark(table, 0, "%s", "");
        if (shown && !place)
            table_add(table, &(struct row){ROW_SECTION, .words = headings[group->tier]});
        add_row(report, group, shown);
    }
}

static void add_notes(const struct wait_table *report) {
    struct table *table = report->table;
    const struct wait_group *sum = &report->waits.sum;
    if (report->hidden_rows)
        table_note(table, "%zu more row%s with %.3f s; --limit N shows more.", report->hidden_rows,
                   report_plural(report->hidden_rows), (double)report->hidden_ns / NS_PER_S);
    if (sum->wait_ns && !sum->tier_ns[WAIT_TIER_CONTENTION])
        table_note(table, "None of this time is contention for a lock.");
    if (sum->wait_ns && selection_is_partial(report->profile->selection))
        table_note(table, "Percentages are of the %.3f s selected.",
                   (double)sum->wait_ns / NS_PER_S);
    if (report->waits.groups.count)
        return;
    if (sample_block_has_series(report->profile->result, SERIES_WAITS))
        table_warn(table, "no waits match the filters");
    else
        report_warn_of_no_waits(table, report->profile->result, "no thread waited");
}

struct error *waits_report(struct profile *profile, const struct report_request *request,
                           struct table *table) {
    struct key_list keys = waits_usual_keys();
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    CLEANUP(wait_table_deinit) struct wait_table report = {profile, table};
    add_columns(&report, &keys);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Wait Time"));
    TRY(waits_init(&report.waits, profile, &keys));
    CLEANUP(deadlocks_deinit) struct deadlocks deadlocks = {0};
    TRY(deadlocks_init(&deadlocks, profile));

    table_begin(table, report.waits.sum.wait_ns);
    size_t limit = report_limit(request, USUAL_ROWS);
    if (request->sort_column)
        add_sorted(&report, &sorting, limit);
    else if (key_list_has(&keys, KEY_SYNC_OBJECT))
        add_tiers(&report, request);
    else
        VECTOR_FOR_EACH (group, &report.waits.groups)
            add_row(&report, group, table->row_count < limit);
    add_notes(&report);
    report_warn_if_partial(table, profile);
    blocked_append(table, &deadlocks);
    return NULL;
}
