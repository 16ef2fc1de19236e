/* advisor --report and --command, which act on a project's newest result. */
#include "base/spelling.h"
#include "compat/advisor.h"
#include "compat/advisor_project.h"
#include "compat/advisor_table.h"
#include "compat/reading.h"
#include "profile/lookup.h"
#include "store/result_directory.h"

#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *report; /* Sonde's */
    bool is_loop_table; /* as text and CSV */
} reports[] = {
    {"survey", "survey", true},
    {"tripcounts", "tripcounts", true},
    {"roofline", "roofline", true},
    {"joined", "survey", true},
    {"summary", "summary"},
    {"top-down", "top-down"},
    {"roofs", "roofs"},
    {"dependencies", "dependencies"},
    {"map", "dependencies"},
    {"suitability", "suitability"},
};

static void warn_of_no_counts(const struct reading *reading) {
    if (reading->result->stretches.count <= 1)
        compat_note("warning: %s has no counts of loops; run --collect=tripcounts --flop",
                    reading->directory);
}

static struct error *write_loop_table(const struct invocation *invocation, bool has_all_columns) {
    struct report_request request = invocation->report;
    request.report = "survey";
    TRY(report_check(&request));
    CLEANUP(reading_deinit) struct reading reading = {.finalize = invocation->finalize};
    TRY(reading_open(&reading, invocation->result_directory, invocation->output_path));
    if (strcmp(invocation->subject, "survey") != 0)
        warn_of_no_counts(&reading);
    TRY(advisor_table_write(reading.result, &request, has_all_columns, reading.output.stream));
    return reading_commit(&reading);
}

static struct error *write_usual_columns(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    return write_loop_table(invocation, false);
}

static struct error *write_all_columns(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    return write_loop_table(invocation, true);
}

static struct error *write_chart(const struct invocation *invocation, int *exit_status) {
    TRY(action_report(invocation, exit_status));
    CLEANUP(reading_deinit) struct reading reading = {.finalize = invocation->finalize};
    TRY(reading_open(&reading, invocation->result_directory, NULL));
    warn_of_no_counts(&reading);
    return NULL;
}

static bool is_result(const char *path) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    return access(manifest, F_OK) == 0;
}

/* -r names a result, or else a project. */
static struct error *add_result(struct translation *translation, const char *project,
                                const char **result) {
    const char *typed = translation_value(translation, "result-dir");
    const char *place = typed ? spelling_path(&translation->arena, typed) : project;
    TRY(advisor_project_check(place));
    *result = advisor_project_newest(&translation->arena, place, "");
    if (!*result && !typed && is_result(project))
        return error_failure("%s is a result, and not a project; name it with --result-dir",
                             project);
    if (!*result && !typed)
        return error_failure("the project %s has no result; name another with --project-dir DIR, "
                             "or run --collect=survey first",
                             project);
    *result = *result ? *result : place;
    translation_add(translation, "result-dir", *result);
    return NULL;
}

static struct error *find_report(const char *name, size_t *index) {
    const char *names[COUNT_OF(reports)];
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        names[i] = reports[i].name;
    return lookup_name("report", name, names, COUNT_OF(reports), index);
}

/* Advisor leaves the chart beside the survey. */
static const char *chart_path(struct translation *translation, const char *project,
                              const char *result) {
    const char *survey =
        translation_value(translation, "result-dir")
            ? NULL
            : advisor_project_newest(&translation->arena, project, ADVISOR_SURVEY_PREFIX);
    return arena_format(&translation->arena, "%s/advisor-roofline.html", survey ? survey : result);
}

struct error *advisor_report(struct translation *translation, const char *project, const char *name,
                             int *exit_status) {
    size_t index = 0;
    TRY(find_report(spelling_name(&translation->arena, name), &index));
    const char *result = NULL;
    TRY(add_result(translation, project, &result));
    const char *format = translation_value(translation, "format");
    const char *path = translation_value(translation, "report-output");
    bool is_chart = !format && strcmp(reports[index].name, "roofline") == 0;
    format = format ? spelling_name(&translation->arena, format) : is_chart ? "html" : "text";
    path = is_chart && !path ? chart_path(translation, project, result) : path;
    translation_add(translation, "format", format);
    if (path)
        translation_add(translation, "report-output", path);
    if (reports[index].is_loop_table && (!strcmp(format, "text") || !strcmp(format, "csv")))
        translation->action = translation_value(translation, "show-all-columns")
                                  ? write_all_columns
                                  : write_usual_columns;
    if (is_chart)
        translation->action = write_chart;
    *exit_status = translation_run(translation, "report", reports[index].report, NULL);
    if (is_chart && !*exit_status)
        compat_note("the chart is in %s; --format=text or csv gives its figures", path);
    return NULL;
}

struct error *advisor_command(struct translation *translation, const char *project,
                              const char *name, int *exit_status) {
    static const char *const names[] = {"pause", "resume", "stop", "status"};
    size_t index = 0;
    TRY(lookup_name("command", spelling_name(&translation->arena, name), names, COUNT_OF(names),
                    &index));
    const char *result = NULL;
    TRY(add_result(translation, project, &result));
    *exit_status = translation_run(translation, "command", names[index], NULL);
    return NULL;
}
