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
    struct sorting sorting;
    bool shows_callers; /* the rows that have events only in their callees */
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

static bool has_events(const struct group *group, void *context) {
    const struct hw_events *report = context;
    for (size_t i = 1; i <= report->event_count; i++) {
        struct amounts amounts =
            grouping_amounts(&report->grouping, group, report->measures.ids[i]);
        if (report->shows_callers ? amounts.total_ns : amounts.self_ns)
            return true;
    }
    return false;
}

static int compare_groups(const void *left, const void *right, void *context) {
    const struct hw_events *report = context;
    int order = sorting_compare(&report->sorting, read_cell(report, left, report->sorting.index),
                                read_cell(report, right, report->sorting.index));
    return order ? order : grouping_compare(left, right);
}

static void add_rows(struct hw_events *report, struct table *table, size_t limit) {
    struct group *groups = report->grouping.groups.items;
    size_t count = report->grouping.count;
    if (count)
        qsort_r(groups, report->grouping.groups.count, sizeof *groups, compare_groups, report);
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct group *group = &groups[i];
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
    report_note_more_rows(table, count - MIN(count, limit));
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
    TRY(sorting_init(&report.sorting, table, request,
                     lead ? measure_name(profile->result, lead) : table->columns[0].title));
    report.shows_callers = !table->for_people || report.sorting.column->flags & COLUMN_DETAIL;
    size_t limit = report_limit(request, USUAL_ROWS);
    struct grouping_part part = {GROUPING_SELF_AND_TOTAL, limit, .compare = compare_groups,
                                 has_events, &report};
    struct error *error =
        grouping_init_measures(&report.grouping, profile, &keys, part, &report.measures);
    if (!error) {
        for (size_t i = 0; i < 2 * report.event_count; i++)
            table->own_wholes_ns[report.keys.count + i] =
                report.grouping.wholes_ns[report.measures.ids[1 + i % report.event_count]];
        table->columns[report.sorting.index].flags &= ~(unsigned)COLUMN_DETAIL;
        table_begin(table, report.grouping.wholes_ns[lead]);
        report_warn_if_partial(table, profile);
        add_rows(&report, table, limit);
        add_notes(&report, table);
    }
    grouping_deinit(&report.grouping);
    return error;
}
