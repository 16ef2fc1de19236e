#include "report/report.h"

#include "analysis/allocations.h"
#include "analysis/call_counts.h"
#include "analysis/data_objects.h"
#include "analysis/dependences.h"
#include "analysis/io_totals.h"
#include "analysis/mpi_pending.h"
#include "analysis/mpi_waits.h"
#include "analysis/roofline.h"
#include "analysis/threading.h"
#include "profile/filter.h"
#include "profile/key.h"
#include "profile/lookup.h"
#include "report/definitions.h"
#include "report/focus.h"
#include "report/gprof_style.h"
#include "report/mpi_table.h"
#include "store/sample_block.h"

struct report {
    struct report_topic topic;
    report_function *run;
    unsigned traits;
    bool (*applies)(const struct result *result); /* NULL for always */
};

static bool has_blocked(const struct result *result) {
    return sample_block_has_series(result, SERIES_BLOCKED);
}

static bool has_tasks(const struct result *result) {
    return result_number(result, FACT_TASK_RUNS);
}

static bool has_frames(const struct result *result) {
    return result_number(result, FACT_FRAME_RUNS);
}

static bool has_regions(const struct result *result) {
    return sample_block_has_series(result, SERIES_REGIONS);
}

static bool has_events(const struct result *result) {
    return *measure_name(result, MEASURE_EVENT);
}

static bool has_counters(const struct result *result) {
    return result->counters.count > 1;
}

static const struct report reports[] = {
    {{"summary", "The run in brief: times, top hotspots, data quality and advice"},
     summary_report,
     REPORT_COMPARES},
    {{"hotspots", "CPU time by function, or by the keys of --group-by"},
     hotspots_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_RANKS_ROWS | REPORT_COMPARES},
    {{"top-down", "The call tree, from each thread's entry to its callees"},
     top_down_report,
     REPORT_TAKES_SORT | REPORT_COMPARES},
    {{"callstacks", "Each hot function, and the chains of its callers"},
     callstacks_report,
     REPORT_TAKES_SORT | REPORT_COMPARES},
    {{"gprof-cc", "Each function between its callers and its callees"},
     gprof_cc_report,
     REPORT_TAKES_SORT | REPORT_TAKES_SOURCE_OBJECT},
    {{"source", "A function's source, with the time of each line"},
     source_report,
     REPORT_TAKES_SORT | REPORT_TAKES_SOURCE_OBJECT},
    {{"assembly", "A function's instructions, interleaved with its source"},
     assembly_report,
     REPORT_TAKES_SORT | REPORT_TAKES_SOURCE_OBJECT},
    {{"survey", "Each hot loop: whether it is vectorized, why not, and the remedy"},
     survey_report,
     REPORT_TAKES_SORT | REPORT_COMPARES},
    {{"tripcounts", "Each hot loop's entries, iterations, FLOP and bytes"},
     tripcounts_report,
     REPORT_TAKES_SORT},
    {{"suitability", "Which loops threads would speed up, by how much, and the pragma to try"},
     suitability_report,
     REPORT_TAKES_SORT,
     dependences_exist},
    {{"roofline", "Each counted loop's GFLOPS and intensity, its roof and its headroom"},
     roofline_report,
     REPORT_TAKES_SORT,
     roofline_applies},
    {{"roofs", "The machine's peaks of arithmetic and bandwidth"},
     roofs_report,
     0,
     roofline_has_roofs},
    {{"dependencies", "Each watched loop: what its iterations share, and its strides"},
     dependencies_report,
     REPORT_TAKES_SORT,
     dependences_exist},
    {{"calls", "How often each function was called, beside its time"},
     calls_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_TAKES_SOURCE_OBJECT | REPORT_COMPARES,
     call_counts_exist},
    {{"data-objects", "CPU time by the data that it touched, and the lines that touch it"},
     data_objects_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_COMPARES,
     data_objects_exist},
    {{"io", "Bytes, calls and time by file and function"},
     io_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_COMPARES,
     io_totals_exist},
    {{"allocations", "Bytes allocated, live at the peak and never freed, by function"},
     allocations_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_COMPARES,
     allocations_exist},
    {{"waits", "Who waited, for what, and who held it meanwhile"},
     waits_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_COMPARES,
     threading_has_waits},
    {{"blocked", "The threads still waiting at the end, their locks, and deadlocks"},
     blocked_report,
     REPORT_TAKES_SORT,
     has_blocked},
    {{"tasks", "The program's own tasks: counts, durations and CPU time"},
     tasks_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_COMPARES,
     has_tasks},
    {{"frames", "The program's events or iterations, the slowest first"},
     frames_report,
     REPORT_TAKES_SORT | REPORT_RANKS_ROWS,
     has_frames},
    {{"timeline", "Each thread's state in time, as a chart"}, timeline_report, 0, result_has_times},
    {{"openmp", "OpenMP's parallel regions: elapsed time, imbalance and potential gain"},
     openmp_report,
     REPORT_TAKES_SORT | REPORT_COMPARES,
     has_regions},
    {{"mpi-functions", "MPI's functions: calls, time and bytes, and their spread over ranks"},
     mpi_functions_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_OF_MPI_TOTALS | REPORT_COMPARES,
     mpi_totals_exist},
    {{"mpi-ranks", "Each rank's time in MPI and outside it"},
     mpi_ranks_report,
     REPORT_TAKES_SORT | REPORT_OF_MPI_TOTALS | REPORT_COMPARES,
     mpi_totals_exist},
    {{"messages", "Messages and bytes between each pair of ranks"},
     messages_report,
     REPORT_TAKES_SORT | REPORT_OF_MPI_TOTALS | REPORT_COMPARES,
     mpi_totals_exist},
    {{"mpi-sizes", "MPI's calls by the size of their data"},
     mpi_sizes_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_OF_MPI_TOTALS | REPORT_COMPARES,
     mpi_totals_exist},
    {{"mpi-collectives", "Collective calls by call site"},
     mpi_collectives_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_OF_MPI_TOTALS | REPORT_COMPARES,
     mpi_totals_exist},
    {{"mpi-waits", "Which rank waited for which, why, and what that was doing"},
     mpi_waits_report,
     REPORT_TAKES_SORT | REPORT_RANKS_ROWS | REPORT_COMPARES,
     mpi_waits_apply},
    {{"mpi-pending", "The MPI calls in which ranks stood at the end, and unmatched messages"},
     mpi_pending_report,
     REPORT_TAKES_SORT,
     mpi_pending_applies},
    {{"hw-events", "Hardware and software events by function, or by the keys of --group-by"},
     hw_events_report,
     REPORT_TAKES_GROUP_BY | REPORT_TAKES_SORT | REPORT_COMPARES,
     has_events},
    {{"counters", "The values of the program's ITT counters"}, counters_report, 0, has_counters},
};

struct report_topic report_describe(size_t index) {
    return index < COUNT_OF(reports) ? reports[index].topic : (struct report_topic){0};
}

unsigned report_traits(size_t index) {
    return reports[index].traits;
}

bool report_applies(size_t index, const struct result *result) {
    return !reports[index].applies || reports[index].applies(result);
}

struct report_topic report_describe_key(size_t index) {
    if (index < KEY_COUNT)
        return (struct report_topic){key_table[index].name, key_table[index].description};
    if (index == KEY_COUNT)
        return (struct report_topic){KEY_TASK_FUNCTION, "Grouping only: the same as task,function"};
    if (index == KEY_COUNT + 1)
        return (struct report_topic){FILTER_WITHIN,
                                     "Filters only: a function anywhere on the stack"};
    if (index == KEY_COUNT + 2)
        return (struct report_topic){FILTER_WITHIN_LOOP,
                                     "Filters only: a loop anywhere on the stack"};
    return (struct report_topic){0};
}

static struct error *check_option(const struct report *report, enum report_trait option,
                                  const char *name, const char *value) {
    if (!value || report->traits & option)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer takers = {0};
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        if (reports[i].traits & option)
            buffer_format(&takers, "%s%s", takers.size ? ", " : "", reports[i].topic.name);
    return error_usage("the %s report does not take %s; it is for: %s", report->topic.name, name,
                       buffer_text(&takers));
}

struct error *report_find(const char *name, size_t *index) {
    const char *names[COUNT_OF(reports)];
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        names[i] = reports[i].topic.name;
    *index = 0;
    return name ? lookup_name("report", name, names, COUNT_OF(reports), index) : NULL;
}

static struct error *check_request(const struct report_request *request, size_t *index) {
    TRY(report_find(request->report, index));
    if (request->gprof_style)
        TRY(gprof_style_check(request));
    struct key_list keys;
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    const struct report *report = &reports[*index];
    TRY(check_option(report, REPORT_TAKES_GROUP_BY, "--group-by", request->group_by));
    TRY(check_option(report, REPORT_TAKES_SORT,
                     request->sort_ascending ? "--sort-asc" : "--sort-desc", request->sort_column));
    TRY(check_option(report, REPORT_TAKES_SOURCE_OBJECT, "--source-object",
                     request->source_object));
    const char *function_name = NULL;
    TRY(focus_parse(request->source_object, &function_name));
    char delimiter = 0;
    TRY(table_parse_delimiter(request->csv_delimiter, &delimiter));
    return filter_check(&request->selection);
}

struct error *report_check(const struct report_request *request) {
    size_t index = 0;
    return check_request(request, &index);
}

struct error *report_fill(const struct result *result, const struct report_request *request,
                          struct table *table) {
    size_t index = 0;
    TRY(check_request(request, &index));
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct selection selection = request->selection;
    if (reports[index].traits & REPORT_OF_MPI_TOTALS)
        selection.filters = mpi_table_respell_filters(&arena, &selection.filters);
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &selection));
    struct key_list keys = {0};
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    TRY(key_list_prepare(&keys, &profile));
    return reports[index].run(&profile, request, table);
}

struct error *report_run(const struct result *result, const struct report_request *request,
                         FILE *out) {
    if (request->gprof_style) {
        TRY(report_check(request));
        return gprof_style_report(result, request, out);
    }
    CLEANUP(table_deinit) struct table table = {0};
    TRY(table_init(&table, request, out));
    return report_fill(result, request, &table);
}
