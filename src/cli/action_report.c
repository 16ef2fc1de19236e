/* The actions that read a result and write it out: report and export. */
#include "base/notice.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "export/export.h"
#include "report/compare.h"
#include "store/result_directory.h"
#include "view/html.h"

struct reading {
    char *directory;
    struct output output;
    struct result *result;
};

/* The output comes before the result, whose finalizing may take long. */
static struct error *reading_init(struct reading *reading, const struct invocation *invocation,
                                  const char *output_path) {
    TRY(result_directory_find(invocation->result_directory, &reading->directory));
    TRY(output_open(&reading->output, output_path));
    return finalize_open(reading->directory, &invocation->finalize, &reading->result);
}

static void reading_deinit(struct reading *reading) {
    result_destroy(reading->result);
    output_deinit(&reading->output);
    free(reading->directory);
}

/* Output that is meant for programs has no place for what the result lacks. Hints stay in the
 * summary, so that a script hears nothing about a healthy result. */
static void print_notes(const struct result *result, const char *prefix) {
    for (size_t i = 1; i < result->notes.count; i++)
        if (!finalize_note_is_hint(&result->notes.items[i]))
            notice("warning: %s%s", prefix, result->notes.items[i].text);
}

static struct error *compare_results(const struct invocation *invocation,
                                     struct report_request *request) {
    bool html = request->format == REPORT_HTML;
    TRY(compare_check(request));
    TRY(html ? html_check(request) : NULL);
    CLEANUP(reading_deinit) struct reading first = {0};
    CLEANUP(reading_deinit) struct reading second = {0};
    TRY(result_directory_find(invocation->second_directory, &second.directory));
    TRY(reading_init(&first, invocation, invocation->output_path));
    TRY(finalize_open(second.directory, &invocation->finalize, &second.result));
    const struct result *results[2] = {first.result, second.result};
    request->style = report_style_detect(first.output.stream);
    TRY((html ? html_write_comparison : compare_run)(results, request, first.output.stream));
    TRY(output_commit(&first.output));
    print_notes(first.result, "result 1: ");
    print_notes(second.result, "result 2: ");
    return invocation->fail_above.is_given
               ? compare_judge(results, request, invocation->fail_above.value)
               : NULL;
}

struct error *action_report(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    struct report_request request = invocation->report;
    request.report = invocation->subject;
    if (invocation->second_directory)
        return compare_results(invocation, &request);
    if (invocation->fail_above.is_given)
        return error_usage("--fail-above compares two results; give -r BEFORE -r AFTER");
    bool html = request.format == REPORT_HTML;
    TRY(html ? html_check(&request) : report_check(&request));

    CLEANUP(reading_deinit) struct reading reading = {0};
    TRY(reading_init(&reading, invocation, invocation->output_path));
    request.style = report_style_detect(reading.output.stream);
    TRY((html ? html_write : report_run)(reading.result, &request, reading.output.stream));
    TRY(output_commit(&reading.output));
    if (request.format != REPORT_TEXT)
        print_notes(reading.result, "");
    return NULL;
}

struct error *action_export(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    struct export_request request = {invocation->subject, invocation->report.selection,
                                     invocation->output_path};
    TRY(export_check(&request));

    CLEANUP(reading_deinit) struct reading reading = {0};
    TRY(reading_init(&reading, invocation, export_makes_folder(&request) ? NULL : request.path));
    TRY(export_run(reading.result, &request, reading.output.stream));
    TRY(output_commit(&reading.output));
    print_notes(reading.result, "");
    return NULL;
}
