#include "analysis/event_totals.h"
#include "profile/grouping.h"
#include "report/definitions.h"
#include "report/key_columns.h"
#include "report/sorting.h"

#include <inttypes.h>
#include <string.h>

#define USUAL_ROWS 30
/* A ratio of fewer samples is off by a quarter or more. */
#define RATIO_SAMPLES 30
#define COVERED_SHARE 0.95

/* The table's columns are the keys' fields, each event, the same with callees, and IPC. */
struct hw_events {
    const struct profile *profile;
    struct measure_list measures; /* CPU time, and then the events */
    size_t event_count;
    enum measure_id cycles, instructions; /* MEASURE_CPU if not sampled */
    struct key_columns keys;
    struct grouping grouping;
};

static void list_events(struct hw_events *report) {
    for (enum measure_id id = MEASURE_EVENT; id < MEASURE_COUNT; id++) {
        const char *name = measure_name(report->profile->result, id);
        if (*name)
            report->measures.ids[report->measures.count++] = id;
        report->cycles = strcmp(name, "cycles") == 0 ? id : report->cycles;
        report->instructions = strcmp(name, "instructions") == 0 ? id : report->instructions;
    }
    report->event_count = report->measures.count - 1;
}

static uint64_t period_of(const struct result *result, enum measure_id id) {
    AUTO_FREE char *key = memory_format(FACT_EVENT_PERIOD "%d", (int)id - MEASURE_EVENT);
    return result_number(result, key);
}

static void add_columns(struct hw_events *report, struct table *table, enum measure_id lead) {
    const struct result *result = report->profile->result;
    for (size_t i = 1; i <= report->event_count; i++) {
        enum measure_id id = report->measures.ids[i];
        table_add_column(table,
                         (struct column){measure_name(result, id), COLUMN_AMOUNT,
                                         id == lead ? COLUMN_BAR : COLUMN_BARE, MATCH_AMOUNT});
    }
    for (size_t i = 1; i <= report->event_count; i++) {
        const char *title =
            arena_format(&table->titles, "Total %s", measure_name(result, report->measures.ids[i]));
        table_add_column(table, (struct column){title, COLUMN_AMOUNT, COLUMN_DETAIL, MATCH_AMOUNT});
    }
    if (report->cycles && report->instructions)
        table_add_column(table, (struct column){"IPC", COLUMN_REAL, 0, MATCH_TRAIT});
}

static union cell read_ipc(const struct hw_events *report, const struct group *group) {
    uint64_t cycles = grouping_amounts(&report->grouping, group, report->cycles).self_ns;
    uint64_t instructions =
        grouping_amounts(&report->grouping, group, report->instructions).self_ns;
    if (!instructions ||
        cycles / RATIO_SAMPLES <= period_of(report->profile->result, report->cycles))
        return cell_number(CELL_BLANK);
    return cell_number(real_to_bits((double)instructions / (double)cycles));
}

static union cell read_cell(const struct hw_events *report, const struct group *group,
                            size_t index) {
    if (index < report->keys.count) {
        struct subject subject = grouping_subject(&report->grouping, group);
        return report->keys.fields[index]->read(report->profile, &subject);
    }
    index -= report->keys.count;
    if (index >= 2 * report->event_count)
        return read_ipc(report, group);
    bool is_total = index >= report->event_count;
    struct amounts amounts =
        grouping_amounts(&report->grouping, group,
                         report->measures.ids[1 + index - (is_total ? report->event_count : 0)]);
    return cell_number(is_total ? amounts.total_ns : amounts.self_ns);
}

/* People are spared the rows that have events only in their callees. */
static void drop_empty_groups(struct hw_events *report, bool for_people) {
    size_t kept = 0;
    VECTOR_FOR_EACH (group, &report->grouping.groups) {
        bool has_events = false;
        for (size_t i = 1; i <= report->event_count; i++) {
            struct amounts amounts =
                grouping_amounts(&report->grouping, group, report->measures.ids[i]);
            has_events |= (for_people ? amounts.self_ns : amounts.total_ns) != 0;
        }
        if (has_events)
            report->grouping.groups.items[kept++] = *group;
    }
    report->grouping.groups.count = kept;
    vector_sort(&report->grouping.groups, grouping_compare);
}

static void add_rows(const struct hw_events *report, struct table *table,
                     const struct sorting *sorting, size_t limit) {
    const struct group *groups = report->grouping.groups.items;
    size_t count = report->grouping.groups.count;
    AUTO_FREE union cell *sorted = memory_allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = read_cell(report, &groups[i], sorting->index);
    AUTO_FREE uint32_t *order = sorting_order(sorting, sorted, count);
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct group *group = &groups[order[i]];
        union cell cells[TABLE_COLUMN_LIMIT];
        for (size_t index = 0; index < table->column_count; index++)
            cells[index] = read_cell(report, group, index);
        struct row row = {.cells = cells};
        if (key_list_has(&report->grouping.frames.keys, KEY_FUNCTION))
            row.place.function = report->profile->result->sites
                                     .items[grouping_subject(&report->grouping, group).site]
                                     .function;
        if (!table_add(table, &row))
            return;
    }
    if (count > limit)
        table_note(table, "%zu more row%s; --limit N shows more.", count - limit,
                   report_plural(count - limit));
}

static void add_notes(const struct hw_events *report, struct table *table) {
    const struct result *result = report->profile->result;
    CLEANUP(event_totals_deinit) struct event_totals totals;
    event_totals_init(&totals, result);
    for (size_t i = 1; i <= report->event_count; i++) {
        enum measure_id id = report->measures.ids[i];
        const char *name = measure_name(result, id);
        const struct event_total *total = event_totals_find(&totals, name);
        double sampled = (double)report->grouping.wholes_ns[id];
        table_note(table, "One in %" PRIu64 " %s was sampled.", period_of(result, id), name);
        if (total && !(total->flags & COUNT_ESTIMATED) &&
            !selection_is_partial(report->profile->selection) &&
            sampled < COVERED_SHARE * total->count)
            table_warn(table,
                       "the rows have %.0f of the %.0f %s that were counted; the rest fell between "
                       "samples or was lost",
                       sampled, total->count, name);
    }
    if (*result_fact(result, FACT_NO_HARDWARE_EVENTS))
        table_note(table, "Hardware events are not available: %s.",
                   result_fact(result, FACT_NO_HARDWARE_EVENTS));
    else if (!report->event_count)
        table_warn(
            table,
            "no events were sampled; collect uarch-exploration, or with --knob event-config=EVENT");
}

struct error *hw_events_report(struct profile *profile, const struct report_request *request,
                               struct table *table) {
    struct key_list keys = {{&key_table[KEY_FUNCTION]}, 1};
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    struct hw_events report = {profile, {{MEASURE_CPU}, 1}};
    list_events(&report);
    enum measure_id lead = profile->lead >= MEASURE_EVENT ? profile->lead
                           : report.cycles                ? report.cycles
                                                          : report.measures.ids[1];
    key_columns_add(&report.keys, table, &keys);
    add_columns(&report, table, lead);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request,
                     lead ? measure_name(profile->result, lead) : table->columns[0].title));
    struct error *error =
        grouping_init_measures(&report.grouping, profile, &keys,
                               (struct grouping_part){GROUPING_SELF_AND_TOTAL}, &report.measures);
    if (!error) {
        for (size_t i = 0; i < 2 * report.event_count; i++)
            table->own_wholes_ns[report.keys.count + i] =
                report.grouping.wholes_ns[report.measures.ids[1 + i % report.event_count]];
        bool by_callees = sorting.column->flags & COLUMN_DETAIL;
        table->columns[sorting.index].flags &= ~(unsigned)COLUMN_DETAIL;
        table_begin(table, report.grouping.wholes_ns[lead]);
        report_warn_if_partial(table, profile);
        drop_empty_groups(&report, table->for_people && !by_callees);
        add_rows(&report, table, &sorting, report_limit(request, USUAL_ROWS));
        add_notes(&report, table);
    }
    grouping_deinit(&report.grouping);
    return error;
}
