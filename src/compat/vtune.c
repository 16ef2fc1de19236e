/* `vtune` and `amplxe-cl`: finds the action, and runs those that are only Sonde's own. */
#include "compat/vtune.h"

#include "base/notice.h"
#include "cli/grammar.h"
#include "store/result_directory.h"

#include <string.h>

static struct error *control(struct translation *translation, const char *verb, int *exit_status) {
    /* One that still runs is the newest, whatever its name. */
    if (translation_value(translation, "result-dir") ||
        translation_value(translation, "user-data-dir"))
        TRY(vtune_add_results(translation));
    *exit_status = translation_run(translation, "command", verb, NULL);
    return NULL;
}

static struct error *finalize(struct translation *translation, const char *subject,
                              int *exit_status) {
    (void)subject;
    TRY(vtune_add_results(translation));
    *exit_status = translation_run(translation, "finalize", NULL, NULL);
    return NULL;
}

static struct error *archive(struct translation *translation, const char *subject,
                             int *exit_status) {
    (void)subject;
    *exit_status = 0;
    TRY(vtune_add_results(translation));
    CLEANUP(invocation_deinit) struct invocation invocation = {0};
    TRY(translation_parse(translation, "finalize", NULL, NULL, &invocation));
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_find(invocation.result_directory, &directory));
    struct result *result = NULL;
    TRY(finalize_open(directory, &invocation.finalize, &result));
    result_destroy(result);
    notice("%s holds its names, hot code and source, so it can be copied as it is", directory);
    return NULL;
}

static struct error *import(struct translation *translation, const char *path, int *exit_status) {
    TRY(compat_refuse_closed_format(path));
    const char *template = NULL;
    TRY(vtune_name_new_result(translation, &template));
    translation_add(translation, "result-dir", template);
    translation_add(translation, "quiet", NULL);
    *exit_status = translation_run(translation, "import", NULL, (char *[]){(char *)path, NULL});
    return NULL;
}

static const struct vtune_action_row {
    const char *name;
    vtune_action *run;
    unsigned bit;
} action_rows[] = {
    {"collect", vtune_collect, ACTION_COLLECT},
    {"collect-with", vtune_collect_with, ACTION_COLLECT},
    {"report", vtune_report, ACTION_REPORT},
    {"command", control},
    {"finalize", finalize},
    {"archive", archive},
    {"import", import},
};

/* Sonde's own parser judges the options that are passed on, but never sees these. */
static struct error *check_options(const struct translation *translation,
                                   const struct vtune_action_row *action) {
    static const struct {
        const char *name;
        unsigned bit;
    } rows[] = {{"knob", ACTION_COLLECT},    {"app-working-dir", ACTION_COLLECT},
                {"group-by", ACTION_REPORT}, {"filter", ACTION_REPORT},
                {"column", ACTION_REPORT},   {"sort-asc", ACTION_REPORT},
                {"sort-desc", ACTION_REPORT}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].bit != action->bit && translation_value(translation, rows[i].name))
            return error_usage("--%s is for -%s; leave it out of -%s", rows[i].name,
                               rows[i].bit == ACTION_COLLECT ? "collect" : "report", action->name);
    struct words words = translation->words;
    struct word extra = words_take(&words);
    if (action->bit != ACTION_COLLECT && extra.kind != WORD_END)
        return error_usage("-%s does not take '%s'; put -r before each result", action->name,
                           extra.typed);
    return NULL;
}

static struct error *find_action(const struct translation *translation,
                                 const struct vtune_action_row **action) {
    for (size_t i = 0; i < COUNT_OF(action_rows); i++) {
        if (!translation_value(translation, action_rows[i].name))
            continue;
        if (*action)
            return error_usage("-%s and -%s are two actions; run one after the other",
                               (*action)->name, action_rows[i].name);
        *action = &action_rows[i];
    }
    return NULL;
}

static struct error *dispatch(struct translation *translation, int *exit_status) {
    const struct vtune_action_row *action = NULL;
    TRY(translation_read(translation, vtune_options));
    TRY(find_action(translation, &action));
    if (translation_value(translation, "help"))
        return vtune_help(translation->command,
                          action ? action->name : words_take(&translation->words).name);
    if (translation_value(translation, "version")) {
        vtune_print_version(translation->command);
        return NULL;
    }
    const char *name = translation->command->name;
    if (!action)
        return error_usage(
            "no action is named; try '%s -collect hotspots -- PROGRAM', or '%s -help'", name, name);
    TRY(check_options(translation, action));
    return action->run(translation, translation_value(translation, action->name), exit_status);
}

int vtune_run_words(const struct compat_command *command, char *const *words) {
    return translation_main(command, words, dispatch);
}

int vtune_run(const struct compat_command *command, char *const *words) {
    compat_introduce(command);
    return vtune_run_words(command, words);
}
