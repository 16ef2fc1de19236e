/* What becomes of a process that libVT.so has handed over: `sonde collect trace -r APP.stf`. */
#include "base/file.h"
#include "base/notice.h"
#include "collect/launch.h"
#include "collect/own_state.h"
#include "compat/job_naming.h"
#include "compat/mpi_tools.h"
#include "compat/translation.h"

#include <string.h>

#define EXTENSION "stf"

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The result's path without its extension. An @ in the program's name would ask for a number. */
static const char *choose_stem(struct arena *arena, const char *file) {
    const char *folder = setting("VT_LOGFILE_PREFIX"), *wanted = setting("VT_LOGFILE_NAME");
    char *name = arena_copy_string(arena, wanted ? wanted : file_base_name(file));
    char *extension = strrchr(name, '.');
    if (wanted && extension && strcmp(extension, "." EXTENSION) == 0)
        *extension = 0;
    for (char *at = (char *)file_base_name(name); (at = strchr(at, '@'));)
        *at = '_';
    return folder && *name != '/' ? arena_format(arena, "%s/%s", folder, name) : name;
}

static const char *choose_directory(struct arena *arena, const char *file) {
    const char *stem = choose_stem(arena, file);
    const char *path = arena_format(arena, "%s." EXTENSION, stem);
    job_naming_set_aside(path, stem, EXTENSION);
    if (job_naming_is_available(path))
        return path;
    compat_note("%s is in use, or is not Sonde's, so this trace gets a number: %s.NNN." EXTENSION,
                path, stem);
    return arena_format(arena, "%s.@@@." EXTENSION, stem);
}

/* The user did not start Sonde but the program, so that runs whatever becomes of the trace. */
static struct error *collect_or_run(const struct invocation *invocation, int *exit_status) {
    struct own_state original;
    own_state_save(&original);
    struct error *error = action_collect(invocation, exit_status);
    if (!error)
        return NULL;
    notice("%s. The program runs unprofiled", error->message);
    error_destroy(error);
    own_state_restore(&original);
    return launch_in_place(invocation->command);
}

/* The program keeps its 0th word, unless that would start another file or none. */
static char *choose_program(struct arena *arena, char *file, char *word) {
    const char *folder =
        arena_format(arena, ":%.*s:", (int)(file_base_name(file) - file - 1), file);
    const char *path = arena_format(arena, ":%s:", setting("PATH") ? setting("PATH") : "");
    if (!strchr(file, '/'))
        return arena_format(arena, "./%s", file);
    return strcmp(word, file_base_name(file)) == 0 && strstr(path, folder) ? word : file;
}

int trace_collector_run(const struct compat_command *command, char *const *words) {
    if (!words[0] || !words[1]) {
        notice("%s is not a command; it is loaded by `mpirun -trace PROGRAM`", command->name);
        return 2;
    }
    compat_introduce(command);
    if (setting("VT_CONFIG"))
        compat_note("VT_CONFIG has no effect here: all of MPI's calls are traced, and reports "
                    "filter them");
    CLEANUP(translation_deinit) struct translation translation;
    translation_init(&translation, command, words + 1);
    translation.action = collect_or_run;
    translation_add(&translation, "result-dir", choose_directory(&translation.arena, words[0]));
    char **program = words_take_rest(&translation.words);
    program[0] = choose_program(&translation.arena, words[0], words[1]);
    return translation_run(&translation, "collect", "trace", program);
}
