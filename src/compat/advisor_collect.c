/* advisor --collect: each analysis adds a result to the project. */
#include "analysis/loop_choice.h"
#include "base/file.h"
#include "base/spelling.h"
#include "cli/collection.h"
#include "cli/first_run.h"
#include "collect/launch.h"
#include "collect/launcher.h"
#include "compat/advisor.h"
#include "compat/advisor_project.h"
#include "profile/lookup.h"
#include "store/result_directory.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum kind {
    KIND_SURVEY,
    KIND_TRIPCOUNTS,
    KIND_ROOFLINE,
    KIND_DEPENDENCIES,
    KIND_MAP,
    KIND_SUITABILITY,
    KIND_COUNT,
};

static const struct {
    const char *name, *prefix, *analysis;
} kinds[KIND_COUNT] = {
    [KIND_SURVEY] = {"survey", ADVISOR_SURVEY_PREFIX, "survey"},
    [KIND_TRIPCOUNTS] = {"tripcounts", "trc", "tripcounts"},
    [KIND_ROOFLINE] = {"roofline", "trc", "roofline"},
    [KIND_DEPENDENCIES] = {"dependencies", "dp", "dependencies"},
    [KIND_MAP] = {"map", "mp", "dependencies"},
    [KIND_SUITABILITY] = {"suitability", "st", "dependencies"},
};

static struct error *find_kind(const char *name, size_t *kind) {
    const char *names[KIND_COUNT];
    for (size_t i = 0; i < KIND_COUNT; i++)
        names[i] = kinds[i].name;
    return lookup_name("analysis", name, names, KIND_COUNT, kind);
}

static struct error *collect_for_own_status(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    int status = 0;
    TRY(action_collect(invocation, &status));
    compat_tell_status(status);
    return NULL;
}

/* Leaves this process as it was, for a second run. A status but 0 says that none should follow. */
static struct error *collect_first_run(const struct invocation *invocation, int *exit_status) {
    struct collect_options options = collection_options(invocation);
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_create(invocation->result_directory, "", &directory));
    options.directory = directory;
    struct first_run first;
    TRY(first_run_collect(&options, &first));
    if (first.was_interrupted) {
        *exit_status = first.exit_status ? first.exit_status : 128 + SIGINT;
    } else if (first.took_input) {
        return error_failure("the program read its standard input, which cannot be given to it "
                             "twice; the survey is kept in %s, so give the input again to "
                             "--collect=tripcounts --flop",
                             directory);
    }
    return NULL;
}

/* `survey` is NULL for a survey itself. */
static int run(struct translation *translation, const char *analysis, const char *template,
               const char *survey, char *const *program) {
    size_t shared_count = translation->options.count;
    const char *loops = translation_value(translation, "mark-up-list");
    const char *data_limit = translation_value(translation, "data-limit");
    translation_add(translation, "result-dir", template);
    if (survey)
        translation_add(translation, "from", survey);
    if (survey && loops)
        translation_add(translation, "loops", loops);
    if (survey && translation_value(translation, "measure-roofs"))
        translation_add(translation, "measure-roofs", NULL);
    if (!survey && data_limit)
        translation_add(translation, "data-limit", data_limit);
    int status = translation_run(translation, "collect", analysis, program);
    translation->options.count = shared_count;
    return status;
}

static struct error *check(const struct translation *translation, size_t kind, bool has_program) {
    const char *name = kinds[kind].name;
    if (translation_value(translation, "result-dir"))
        return error_usage("--collect names its own result; give --project-dir DIR in place of -r");
    if (kind == KIND_SURVEY)
        return NULL;
    if (!has_program)
        return error_usage("--collect=%s has to start the program; add -- PROGRAM [ARG...]", name);
    if (translation_has(translation, "start-paused") ||
        translation_has(translation, "resume-after"))
        return error_usage("--collect=%s covers the whole run here; leave out --start-paused and "
                           "--resume-after, or name fewer loops with --mark-up-list",
                           name);
    struct launcher_place place = launcher_peek_place();
    if (kind == KIND_ROOFLINE && place.key && place.size != 1)
        return error_usage("a rank cannot run twice in one job; launch --collect=survey, and then "
                           "--collect=tripcounts --flop");
    return loop_choice_check(translation_value(translation, "mark-up-list"));
}

/* It fails with a shell's statuses, as the collection would. */
static struct error *check_program(const char *program, int *exit_status) {
    struct error *error = launch_check(program);
    if (error && (error->kind == ERROR_NOT_FOUND || error->kind == ERROR_NOT_EXECUTABLE))
        *exit_status = error->kind == ERROR_NOT_FOUND ? 127 : 126;
    return error;
}

/* A rank that cannot write runs its program unprofiled instead, which spares the job. */
static struct error *make_project(const char *project) {
    if (launcher_peek_place().key ||
        (file_make_directories(project, 0777) && access(project, W_OK) == 0))
        return NULL;
    return error_failure("cannot write to the project %s: %s; name another with --project-dir DIR",
                         project, strerror(errno));
}

struct error *advisor_collect(struct translation *translation, const char *project,
                              const char *name, int *exit_status) {
    struct arena *arena = &translation->arena;
    size_t kind = 0;
    TRY(find_kind(spelling_name(arena, name), &kind));
    char **program = translation_take_rest(translation);
    TRY(check(translation, kind, *program));
    TRY(advisor_project_check_name(project));
    TRY(*program ? check_program(*program, exit_status) : NULL);
    TRY(kind == KIND_SURVEY || kind == KIND_ROOFLINE ? make_project(project) : NULL);

    const char *template = advisor_project_template(arena, project, kinds[kind].prefix);
    if (kind == KIND_ROOFLINE) {
        const char *first = advisor_project_template(arena, project, ADVISOR_SURVEY_PREFIX);
        launcher_take_place();
        translation->action = collect_first_run;
        *exit_status = run(translation, "survey", first, NULL, program);
        if (*exit_status)
            return NULL;
    }
    const char *survey = kind == KIND_SURVEY ? NULL : advisor_project_newest(arena, project, "");
    if (kind != KIND_SURVEY && !survey)
        return error_failure("the project %s has no survey, which %s needs; run --collect=survey "
                             "with this --project-dir first",
                             project, kinds[kind].name);
    bool wants_roofs = kind == KIND_TRIPCOUNTS && translation_value(translation, "flop");
    translation->action =
        translation_value(translation, "return-app-exitcode") ? NULL : collect_for_own_status;
    *exit_status = run(translation, kinds[wants_roofs ? KIND_ROOFLINE : kind].analysis, template,
                       survey, program);
    return NULL;
}
