/* Measures of bytes and events in reports, exports and the API, on a result that is made up. */
#include "base/clock.h"
#include "export/export.h"
#include "report/report.h"
#include "store/sample_block.h"
#include "support.h"
#include "view/view.h"

#include <string.h>

#define MS 1000000
#define GIB (UINT32_C(1) << 30)

/* Each is a function, a site, a location, and a stack below MAIN. */
enum code {
    MAIN = 1,
    COMPUTE,
    GROW,
    CODE_LIMIT
};

#define ADD_ROWS(series, ...)                                                                      \
    do {                                                                                           \
        const struct sample rows[] = {__VA_ARGS__};                                                \
        assert_succeeds(sample_block_add(result, series, rows, COUNT_OF(rows)));                   \
    } while (0)

static struct result *make_result(const char *directory) {
    static const char *const names[] = {"", "main", "compute", "grow"};
    struct result *result = NULL;
    assert_succeeds(result_create(directory, &result));
    vector_push(&result->modules, (struct result_module){"program"});
    for (uint32_t id = MAIN; id < CODE_LIMIT; id++) {
        vector_push(&result->functions, (struct result_function){names[id], "", 1});
        vector_push(&result->sites, (struct result_site){id});
        vector_push(&result->locations, (struct result_location){1, id, id});
        vector_push(&result->stacks, (struct result_stack){id == MAIN ? 0 : MAIN, id});
    }
    for (uint32_t id = 1; id <= 2; id++) {
        vector_push(&result->processes, (struct result_process){100 + id, "program"});
        vector_push(&result->threads, (struct result_thread){id, 100 + id, "thread"});
    }
    vector_push(&result->facts, (struct result_fact){FACT_EVENT "0", "page-faults"});
    vector_push(&result->facts, (struct result_fact){FACT_EVENT "1", "cycles:u"});
    vector_push(&result->facts, (struct result_fact){FACT_ELAPSED_NS, "4000000"});
    ADD_ROWS(SERIES_SAMPLES, {0, 9 * MS, 1, COMPUTE});
    ADD_ROWS(SERIES_ALLOCATED, {0, 3 * GIB, 1, GROW}, {0, 3 * GIB, 1, GROW}, {0, 64, 1, COMPUTE});
    ADD_ROWS(SERIES_EVENTS, {0, 70, 1, GROW});
    ADD_ROWS(SERIES_EVENTS, {0, 7, 1, GROW}, {0, 5000, 1, COMPUTE, .value = 1});
    ADD_ROWS(SERIES_FOOTPRINT, {0, .thread = 1, .value = 10}, {MS, .thread = 2, .value_high = 1},
             {2 * NS_PER_MS, .thread = 2, .value = 5}, {3 * NS_PER_MS, .thread = 1, .value = 20});
    result_seal(result);
    return result;
}

static void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}

static void assert_report(const struct result *result, struct report_request request,
                          const char *part) {
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_succeeds(report_run(result, &request, out));
    fclose(out);
    assert_holds(text, part);
}

static void assert_export(const struct result *result, const char *format, const char *measure,
                          const char *part) {
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_succeeds(
        export_run(result, &(struct export_request){format, {.measure = measure}}, out));
    fclose(out);
    assert_holds(text, part);
}

static void assert_view(const struct result *result, const char *view,
                        struct view_parameter parameter, const char *part) {
    CLEANUP(vector_deinit) view_parameters parameters = {0};
    vector_push(&parameters, parameter);
    CLEANUP(buffer_deinit) struct buffer json = {0};
    assert_succeeds(view_run(result, view, &parameters, &json));
    assert_holds(buffer_text(&json), part);
}

static void the_chosen_measure_ranks_the_rows(void **state) {
    struct result *result = make_result(*state);
    struct report_request request = {"hotspots", .limit = 1, .format = REPORT_JSON};
    assert_report(result, request, "\"Allocated Bytes\": 64, \"Total Allocated Bytes\": 64");
    assert_report(result, request, "\"Bytes At Exit\": 0,");
    assert_report(result, request,
                  "\"page-faults\": 0, \"Total page-faults\": 0, \"cycles:u\": 5000");
    request.selection.measure = "allocated";
    assert_report(result, request, "\"Allocated Bytes\": 6442450944,");
    assert_report(result, request,
                  "\"page-faults\": 77, \"Total page-faults\": 77, \"cycles:u\": 0");
    request.report = "callstacks";
    assert_report(result, request, "\"Function Stack\": \"grow\"");
    request.report = "top-down";
    assert_report(result, request, "\"Total Allocated Bytes\": 6442451008,");
    request = (struct report_request){"hotspots", {.measure = "allocated"}, .limit = 1};
    assert_report(result, request, "6 GiB 100.0% #");
    assert_report(result, request, "2 more rows with 64 B");
    request = (struct report_request){"source", {.measure = "page-faults"}};
    assert_report(result, request, "77 (100.0%) of its own");
    request.selection.measure = "wait";
    struct error *error = report_run(result, &request, stdout);
    assert_non_null(error);
    assert_holds(error->message, "measure 'wait'");
    error_destroy(error);
    result_destroy(result);
}

static void exports_and_views_keep_the_unit(void **state) {
    struct result *result = make_result(*state);
    assert_export(result, "folded", NULL, "main;compute 9000\n");
    assert_export(result, "folded", "allocated", "main;grow 6442450944\n");
    assert_export(result, "callgrind", NULL, "summary: 9000000 6442451008 0 0 77 5000\n");
    assert_export(result, "speedscope", NULL, "\"bytes\",\"startValue\":0,\"endValue\":6442451008");
    assert_export(result, "flamegraph", "cycles:u", "x=\"8\" y=\"48\">cycles:u: 5000<");
    struct view_parameter faults = {"measure", "page-faults"};
    assert_view(result, "flame", faults, "\"unit\":\"events\",\"whole_s\":77,");
    assert_view(result, "tree", faults, "\"total_s\":[0.009,6442451008,0,0,77,5000]");
    assert_view(result, "footprint", (struct view_parameter){"bins", "4"},
                "\"heap\":[10,4294967306,4294967306,20]}");
    result_destroy(result);
}

static void a_limit_on_counters_tells_what_it_left_out(void **state) {
    struct result *result = make_result(*state);
    vector_push(&result->counters, (struct result_counter){0, "queue", 1});
    vector_push(&result->counters, (struct result_counter){0, "energy", 1});
    assert_report(result, (struct report_request){"counters", .limit = 1}, "1 more row;");
    result_destroy(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(the_chosen_measure_ranks_the_rows),
        test_in_scratch(exports_and_views_keep_the_unit),
        test_in_scratch(a_limit_on_counters_tells_what_it_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
