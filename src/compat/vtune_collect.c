/* `vtune -collect`: Sonde's collection, with VTune's summary and exit status. */
#include "base/file.h"
#include "base/notice.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "compat/vtune.h"
#include "compat/vtune_summary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct ending {
    bool is_quiet, wants_summary;
    struct invocation report; /* how the summary is to be written */
    const char *delimiter;
    int stream; /* a copy of standard output, which the collector lets go of; or -1 */
};

static void ending_deinit(struct ending *ending) {
    invocation_deinit(&ending->report);
    file_close(&ending->stream);
}

static struct error *ending_init(struct ending *ending, struct translation *translation) {
    ending->is_quiet = translation_value(translation, "quiet");
    ending->wants_summary = vtune_switch(translation, "summary", true);
    string_vector collects = translation->options;
    translation->options = (string_vector){0};
    vtune_add_report_options(translation);
    struct error *error = translation_parse(translation, "report", NULL, NULL, &ending->report);
    vector_deinit(&translation->options);
    translation->options = collects;
    TRY(error);
    if (ending->wants_summary && !ending->report.output_path)
        ending->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (ending->report.report.format > REPORT_CSV)
        return error_usage("the summary after -collect is text or csv; ask -report for the others");
    return vtune_read_delimiter(translation, ending->report.report.format, &ending->delimiter);
}

static struct error *summarize(const struct result *result, void *context) {
    const struct ending *ending = context;
    if (!ending->is_quiet)
        notice("the result is %s", result->directory);
    if (!ending->wants_summary)
        return NULL;
    if (ending->stream >= 0)
        dup2(ending->stream, STDOUT_FILENO);
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, ending->report.output_path));
    TRY(vtune_summary_write(result, &ending->report.report, ending->delimiter, output.stream));
    return output_commit(&output);
}

/* The result and the program are named from where the command was typed. */
static struct error *enter_working_directory(struct translation *translation, const char **template,
                                             char **program) {
    const char *typed = translation_value(translation, "app-working-dir");
    if (!typed)
        return NULL;
    *template = translation_full_path(translation, *template);
    if (*program && strchr(*program, '/') && access(*program, F_OK) == 0)
        *program = (char *)translation_full_path(translation, *program);
    const char *path = translation_full_path(translation, typed);
    if (chdir(path) != 0)
        return error_usage("--app-working-dir: cannot enter '%s': %s; check its name", typed,
                           strerror(errno));
    setenv("PWD", path, true);
    return NULL;
}

struct error *vtune_collect(struct translation *translation, const char *subject,
                            int *exit_status) {
    const char *analysis = NULL, *template = NULL;
    TRY(vtune_translate_analysis(translation, subject, &analysis));
    char **program = translation_take_rest(translation);
    if (!*program && !translation_has(translation, "target-pid") &&
        !translation_has(translation, "target-process"))
        return error_usage("Sonde does not profile the whole system; name a program after --, or "
                           "attach with -target-pid or -target-process");
    CLEANUP(ending_deinit) struct ending ending = {.stream = -1};
    TRY(ending_init(&ending, translation));
    TRY(vtune_name_new_result(translation, &template));
    TRY(enter_working_directory(translation, &template, program));
    translation_add(translation, "result-dir", template);
    if (ending.is_quiet)
        translation_add(translation, "quiet", NULL);
    if (!vtune_switch(translation, "follow-child", true))
        translation_add(translation, "no-follow-child", NULL);
    if (!vtune_switch(translation, "auto-finalize", true))
        translation_add(translation, "finalization-mode", "deferred");

    CLEANUP(invocation_deinit) struct invocation invocation = {0};
    TRY(translation_parse(translation, "collect", analysis, program, &invocation));
    invocation.summarize = summarize;
    invocation.summarize_context = &ending;
    int program_status = 0;
    TRY(action_collect(&invocation, &program_status));
    if (vtune_switch(translation, "return-app-exitcode", false))
        *exit_status = program_status;
    else
        compat_tell_status(program_status);
    return NULL;
}

struct error *vtune_collect_with(struct translation *translation, const char *subject,
                                 int *exit_status) {
    if (strcasecmp(subject, "runss") == 0)
        return vtune_collect(translation, "hotspots", exit_status);
    if (strcasecmp(subject, "runsa") == 0)
        return vtune_collect(translation, "advanced-hotspots", exit_status);
    return error_usage("unknown collector '%s'; choose runss or runsa", subject);
}
