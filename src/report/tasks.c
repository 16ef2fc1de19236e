/* The reports `tasks` and `frames`. */
#include "base/clock.h"
#include "profile/run_statistics.h"
#include "report/definitions.h"
#include "report/row_source.h"

#define USUAL_ROWS 30
#define FIELD(name) offsetof(struct run_group, name)

struct statistic {
    struct column column;
    size_t offset;
};

struct layout {
    const char *noun; /* for what a row is */
    const char *usual_order;
    const struct statistic *fields;
    size_t field_count;
};

static const struct statistic task_fields[] = {
    {{"Task Count", COLUMN_INTEGER, 0, MATCH_AMOUNT}, FIELD(count)},
    {{"Task Time", COLUMN_DURATION, 0, MATCH_AMOUNT}, FIELD(elapsed_ns)},
    {{TITLE_SELF, COLUMN_TIME, 0, MATCH_SAMPLED}, FIELD(self_ns)},
    {{TITLE_TOTAL, COLUMN_TIME, COLUMN_OPTIONAL, MATCH_SAMPLED_TOTAL}, FIELD(total_ns)},
    {{"Shortest", COLUMN_DURATION, COLUMN_OPTIONAL}, FIELD(shortest_ns)},
    {{"Median", COLUMN_DURATION, 0, MATCH_TRAIT}, FIELD(median_ns)},
    {{"99th Percentile", COLUMN_DURATION}, FIELD(percentile_99_ns)},
    {{"Longest", COLUMN_DURATION, COLUMN_OPTIONAL}, FIELD(longest_ns)},
};

static const struct statistic frame_fields[] = {
    {{"Frame Time", COLUMN_DURATION}, FIELD(elapsed_ns)},
    {{TITLE_SELF, COLUMN_TIME, COLUMN_BAR, MATCH_SAMPLED}, FIELD(self_ns)},
    {{"Frame Count", COLUMN_INTEGER, COLUMN_DETAIL}, FIELD(count)},
};

struct run_table {
    const struct profile *profile;
    const struct key *key;
    const struct layout *layout;
    struct run_statistics statistics;
};

static union cell read_cell(const void *context, size_t row, size_t index) {
    const struct run_table *runs = context;
    const struct run_group *group = &runs->statistics.groups.items[row];
    if (!index)
        return runs->key->fields[0].read(runs->profile, &group->subject);
    const struct statistic *statistic = &runs->layout->fields[index - 1];
    if (statistic->column.type == COLUMN_DURATION && !group->count)
        return cell_number(CELL_BLANK);
    return cell_number(*(const uint64_t *)((const char *)group + statistic->offset));
}

static struct error *list_runs(struct run_table runs, const struct report_request *request,
                               struct table *table) {
    const struct layout *layout = runs.layout;
    table_add_column(table, runs.key->fields[0].column);
    for (size_t i = 0; i < layout->field_count; i++)
        table_add_column(table, layout->fields[i].column);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, layout->usual_order));
    const struct run_statistics *statistics = &runs.statistics;
    struct error *error = run_statistics_init(&runs.statistics, runs.profile, runs.key);
    if (!error) {
        table_begin(table, statistics->cpu_ns);
        struct row_source rows = {&runs, statistics->groups.count, read_cell};
        report_note_more_rows(
            table, row_source_add(&rows, table, &sorting, report_limit(request, USUAL_ROWS)));
        if (statistics->groups.count && statistics->outside_ns >= NS_PER_MS / 2)
            table_note(table, "%.3f s of CPU time (%.1f%%) is in no %s.",
                       (double)statistics->outside_ns / 1e9,
                       100 * (double)statistics->outside_ns / (double)statistics->cpu_ns,
                       layout->noun);
        if (!statistics->groups.count && selection_is_partial(runs.profile->selection))
            table_warn(table, "no %ss match the filters", layout->noun);
        else if (!statistics->groups.count && !result_number(runs.profile->result, FACT_CPU_NS))
            table_warn(table,
                       "no %ss were recorded, and nothing else; the summary says whether the run "
                       "stayed paused or its selection missed",
                       layout->noun);
        else if (!statistics->groups.count)
            table_warn(
                table,
                "no %ss were recorded; mark them with sonde_%s_begin of sonde.h, or with ITT, in a "
                "dynamically linked 64-bit program that Sonde starts",
                layout->noun, layout->noun);
        report_warn_if_partial(table, runs.profile);
    }
    run_statistics_deinit(&runs.statistics);
    return error;
}

struct error *tasks_report(struct profile *profile, const struct report_request *request,
                           struct table *table) {
    static const struct layout layout = {"task", "Task Time", task_fields, COUNT_OF(task_fields)};
    struct key_list keys = {{&key_table[KEY_TASK]}, 1};
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    if (keys.count > 1 || keys.keys[0]->column != SAMPLE_TASK)
        return error_usage("the tasks report groups by task or by task-path; for other keys, use "
                           "'sonde report hotspots --group-by task,KEY'");
    return list_runs((struct run_table){profile, keys.keys[0], &layout}, request, table);
}

struct error *frames_report(struct profile *profile, const struct report_request *request,
                            struct table *table) {
    static const struct layout layout = {"frame", "Frame Time", frame_fields,
                                         COUNT_OF(frame_fields)};
    return list_runs((struct run_table){profile, &key_table[KEY_FRAME], &layout}, request, table);
}
