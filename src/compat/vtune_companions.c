/* The small commands beside `vtune`: its GUI, its server, and Gaudi's wrapper. */
#include "base/file.h"
#include "base/spelling.h"
#include "compat/vtune.h"
#include "store/result_directory.h"

#include <string.h>

#define COMMON_OPTIONS                                                                             \
    {"help", 'h', false, TREAT_KEEP}, {                                                            \
        "version", 'V', false, TREAT_KEEP                                                          \
    }
#define GAUDI_RUNNER "gaudirun.py"
#define NO_STATISTICS "Sonde sends nothing anywhere"
#define ONE_LOG "the server's messages go to standard error"

struct companion {
    const char *synopsis, *summary;
    const struct foreign_option *options;
    struct error *(*run)(struct translation *translation, int *exit_status);
};

static struct error *dispatch(const struct companion *companion, struct translation *translation,
                              int *exit_status) {
    TRY(translation_read(translation, companion->options));
    if (translation_value(translation, "help")) {
        printf("Usage: %s %s\n\n%s\n", translation->command->name, companion->synopsis,
               companion->summary);
        vtune_help_options(companion->options);
        return NULL;
    }
    if (!translation_value(translation, "version"))
        return companion->run(translation, exit_status);
    vtune_print_version(translation->command);
    return NULL;
}

static int run(const struct companion *companion, const struct compat_command *command,
               char *const *words) {
    compat_introduce(command);
    CLEANUP(translation_deinit) struct translation translation;
    translation_init(&translation, command, words);
    int exit_status = 0;
    struct error *error = dispatch(companion, &translation, &exit_status);
    return error ? compat_fail(error) : exit_status;
}

static struct error *open_gui(struct translation *translation, int *exit_status) {
    char **rest = translation_take_rest(translation);
    const char *path = translation_value(translation, "project-path");
    if (rest[0] && (path || rest[1]))
        return error_usage("'%s' is one path too many; give a result, or the folder of several",
                           path ? rest[0] : rest[1]);
    path = path ? path : rest[0];
    *exit_status = compat_open_browser(
        path ? vtune_find_result(translation, spelling_path(&translation->arena, path)) : NULL);
    return NULL;
}

int vtune_gui_run(const struct compat_command *command, char *const *words) {
    static const struct foreign_option table[] = {
        {"project-path", 0, true, TREAT_KEEP}, COMMON_OPTIONS, {NULL}};
    static const struct companion gui = {
        "[RESULT | FOLDER]",
        "Shows a result in the browser, or those in a folder such as this one.", table, open_gui};
    return run(&gui, command, words);
}

static struct error *serve(struct translation *translation, int *exit_status) {
    char **rest = translation_take_rest(translation);
    if (*rest)
        return error_usage("%s does not take '%s'; name the folder with --data-directory",
                           translation->command->name, *rest);
    *exit_status = translation_run(translation, "serve", NULL, NULL);
    return NULL;
}

int vtune_backend_run(const struct compat_command *command, char *const *words) {
    static const struct foreign_option table[] = {
        {"web-port", 0, true},
        {"data-directory", 0, true},
        {"allow-remote-access"},
        {"enable-server-profiling"},
        {"reset-passphrase"},
        {"tls-certificate", 0, true},
        {"tls-certificate-key", 0, true},
        {"base-url", 0, true},
        {"usage-statistics-opt-in", 0, false, TREAT_IGNORE, NO_STATISTICS},
        {"usage-statistics-opt-out", 0, false, TREAT_IGNORE, NO_STATISTICS},
        {"log-to-console", 0, false, TREAT_IGNORE, ONE_LOG},
        {"log-level", 0, true, TREAT_IGNORE, ONE_LOG},
        {"no-https", 0, false, TREAT_REFUSE, "leave it out; http:// leads to https://"},
        COMMON_OPTIONS,
        {NULL},
    };
    static const struct companion backend = {
        "[--web-port PORT] [--data-directory DIR] [OPTIONS]",
        "Serves the results in DIR, or in this folder. 'sonde help serve' explains the options.",
        table, serve};
    return run(&backend, command, words);
}

static struct error *profile_job(struct translation *translation, int *exit_status) {
    char **program = translation_take_rest(translation);
    if (!*program)
        return error_usage("the job is missing; write 'intelprofiler -o DIR OPTIONS.py'");
    const char *folder = translation_value(translation, "output");
    const char *result =
        arena_format(&translation->arena, "-result-dir=%s%s" RESULT_DEFAULT_TEMPLATE,
                     folder ? folder : "", folder ? "/" : "");
    const char *start[] = {"-collect=hotspots", "-start-paused", "-data-limit=300", result, "--"};
    CLEANUP(vector_deinit) string_vector words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        vector_push(&words, start[i]);
    const char *extension = strrchr(*program, '.');
    if (extension && strcmp(extension, ".py") == 0 &&
        strcmp(file_base_name(*program), GAUDI_RUNNER) != 0)
        vector_push(&words, GAUDI_RUNNER);
    for (; *program; program++)
        vector_push(&words, *program);
    vector_push(&words, NULL);
    *exit_status = vtune_run_words(translation->command, (char *const *)words.items);
    return NULL;
}

int intelprofiler_run(const struct compat_command *command, char *const *words) {
    static const struct foreign_option table[] = {
        {"output", 'o', true, TREAT_KEEP},
        {"mail", 'm', true, TREAT_IGNORE, "Sonde sends no mail"},
        {"note", 'n', true, TREAT_IGNORE, "it belongs to the mail, and Sonde sends none"},
        COMMON_OPTIONS,
        {NULL},
    };
    static const struct companion wrapper = {
        "[-o DIR] OPTIONS.py | PROGRAM [ARG...]",
        "Collects hotspots into DIR/r000hs and so on, paused until the job resumes.\n"
        "A file of options is run by " GAUDI_RUNNER ".",
        table, profile_job};
    return run(&wrapper, command, words);
}
