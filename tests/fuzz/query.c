/* Filters, groupings and the API's parameters, on the results of the journal's seeds. The input is
 * lines: a seed's name, then a view or one of report's formats, then NAME=VALUE for each parameter.
 */
#include "view/query.h"
#include "base/file.h"
#include "report/report.h"
#include "target.h"

#include <jansson.h>
#include <string.h>

static struct known_result {
    const char *name;
    struct result *result;
} results[] = {{"hotspots"},           {"survey"}, {"threading"},           {"trace"}, {"calls"},
               {"memory-consumption"}, {"io"},     {"performance-snapshot"}};

static const struct result *find_result(const char *name) {
    for (struct known_result *known = results; name && known < results + COUNT_OF(results);
         known++) {
        if (strcmp(known->name, name) != 0)
            continue;
        if (!known->result) {
            AUTO_FREE char *path = memory_format(FUZZ_INPUTS "/journal/seed-%s", name);
            CLEANUP(buffer_deinit) struct buffer seed = {0};
            if (file_read(path, SIZE_MAX, &seed))
                known->result = fuzz_finalize_input(buffer_span(&seed));
            fuzz_require(known->result ? NULL : error_failure("cannot finalize %s", path));
            fuzz_remove_scratch();
        }
        return known->result;
    }
    return NULL;
}

static void run_view(const struct result *result, const char *view,
                     const view_parameters *parameters) {
    CLEANUP(buffer_deinit) struct buffer answer = {0};
    const struct result *baseline = find_result(view_parameter(parameters, "baseline"));
    if (!fuzz_succeeds(view_run_against(baseline, result, view, parameters, &answer)))
        return;
    json_error_t fault;
    json_t *json = json_loads(buffer_text(&answer), JSON_DECODE_INT_AS_REAL, &fault);
    fuzz_require(json ? NULL : error_failure("the answer is not JSON: %s", fault.text));
    json_decref(json);
}

static void run_report(const struct result *result, enum report_format format,
                       const view_parameters *parameters) {
    struct query query = {result, parameters};
    const char *up = query_text(&query, "sort-asc");
    struct report_request request = {.report = query_text(&query, "report"),
                                     .group_by = query_text(&query, "group-by"),
                                     .sort_column = up ? up : query_text(&query, "sort-desc"),
                                     .sort_ascending = up,
                                     .source_object = query_text(&query, "source-object"),
                                     .gprof_style = query_text(&query, "gprof-style"),
                                     .format = format,
                                     .csv_delimiter = query_text(&query, "csv-delimiter")};
    size_t width = 0;
    if (fuzz_succeeds(query_selection(&query, &request.selection)) &&
        fuzz_succeeds(query_count(&query, "limit", 1, SIZE_MAX, &request.limit)) &&
        fuzz_succeeds(query_count(&query, "width", 40, 999, &width)) &&
        fuzz_succeeds(report_check(&request))) {
        request.style = (struct report_style){(unsigned)width, width & 1, width & 2};
        fuzz_succeeds(report_run(result, &request, fuzz_sink()));
    }
    vector_deinit(&request.selection.filters);
}

void fuzz_query(struct span input) {
    static const char *const formats[] = {
        [REPORT_TEXT] = "text", [REPORT_CSV] = "csv", [REPORT_JSON] = "json"};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_append(&text, input.bytes, input.size);
    char *rest = buffer_text(&text);
    const struct result *result = find_result(strsep(&rest, "\n"));
    const char *view = strsep(&rest, "\n");
    if (!result || !view)
        return;
    CLEANUP(vector_deinit) view_parameters parameters = {0};
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "=");
        vector_push(&parameters, (struct view_parameter){name, line ? line : ""});
    }
    for (enum report_format format = 0; format < COUNT_OF(formats); format++)
        if (strcmp(view, formats[format]) == 0)
            run_report(result, format, &parameters);
    run_view(result, view, &parameters);
}
