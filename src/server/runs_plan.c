#include "server/runs_plan.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum {
    LIST_LIMIT = 1024
};

void run_plan_deinit(struct run_plan *plan) {
    arena_deinit(&plan->arena);
    vector_deinit(&plan->environment);
    vector_deinit(&plan->arguments);
}

static struct error *read_list(json_t *list, const char *name, string_vector *words) {
    if (list && (!json_is_array(list) || json_array_size(list) > LIST_LIMIT))
        return error_usage("give the %s as a list of at most %d strings", name, LIST_LIMIT);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *word = json_string_value(json_array_get(list, i));
        if (!word)
            return error_usage("item %zu of the %s is no string; put it in quotes", i + 1, name);
        vector_push(words, word);
    }
    return NULL;
}

static struct error *read_environment(struct run_plan *plan, json_t *list) {
    TRY(read_list(list, "environment", &plan->environment));
    VECTOR_FOR_EACH (setting, &plan->environment) {
        const char *end = *setting;
        while (*end == '_' || isalnum((uint8_t)*end))
            end++;
        if (*end != '=' || end == *setting || isdigit((uint8_t) * *setting))
            return error_usage("'%s' sets no variable; write each as NAME=VALUE", *setting);
    }
    return NULL;
}

static struct error *read_analysis(struct run_plan *plan, const char *name, json_t *knobs) {
    plan->analysis = analysis_find(name);
    if (!plan->analysis)
        return error_usage("unknown analysis '%s'; 'sonde help collect' lists them", name);
    CLEANUP(vector_deinit) string_vector settings = {0};
    TRY(read_list(knobs, "knobs", &settings));
    VECTOR_FOR_EACH (setting, &settings) {
        vector_push(&plan->arguments, "--knob");
        vector_push(&plan->arguments, *setting);
    }
    return NULL;
}

/* As a shell would find it from `base`. */
static const char *resolve(struct run_plan *plan, const char *path, const char *base) {
    const char *home = getenv("HOME");
    if (home && path[0] == '~' && (!path[1] || path[1] == '/'))
        return arena_format(&plan->arena, "%s%s", home, path + 1);
    return *path == '/' || !base ? path : arena_format(&plan->arena, "%s/%s", base, path);
}

static struct error *read_program(struct run_plan *plan, const char *program, json_t *arguments,
                                  bool in_its_directory) {
    if (!*program)
        return error_usage("name a program to start, or a process to attach to");
    if (in_its_directory && !strchr(program, '/'))
        return error_usage("%s names no directory to run in; give the program's path", program);
    program = resolve(plan, program, in_its_directory ? plan->working_directory : NULL);
    if (in_its_directory) {
        int length = (int)(file_base_name(program) - program) - 1;
        plan->working_directory = arena_format(&plan->arena, "%.*s", MAX(length, 1), program);
    }
    vector_push(&plan->arguments, "--");
    vector_push(&plan->arguments, program);
    return read_list(arguments, "arguments", &plan->arguments);
}

struct error *run_plan_read(struct run_plan *plan, json_t *form, const char *data_directory) {
    const char *analysis = "", *program = "", *directory = "", *wrapper = "", *duration = "";
    json_t *knobs = NULL, *arguments = NULL, *environment = NULL;
    int in_its_directory = false, start_paused = false;
    json_int_t pid = 0;
    json_error_t fault;
    if (json_unpack_ex(form, &fault, JSON_STRICT, "{ss s?o s?s s?o s?s s?b s?o s?I s?s s?b s?s}",
                       "analysis", &analysis, "knobs", &knobs, "program", &program, "arguments",
                       &arguments, "working_directory", &directory, "in_program_directory",
                       &in_its_directory, "environment", &environment, "pid", &pid, "wrapper",
                       &wrapper, "start_paused", &start_paused, "duration", &duration))
        return error_usage("this does not describe a run (%s); see docs/api.md", fault.text);
    TRY(read_analysis(plan, analysis, knobs));
    TRY(read_environment(plan, environment));
    plan->working_directory =
        *directory ? resolve(plan, directory, data_directory) : data_directory;
    if (*wrapper && !strstr(wrapper, "$@") && !strstr(wrapper, "${@}"))
        return error_usage("the wrapper script never starts Sonde; put \"$@\" where its command "
                           "belongs, as in: mpirun -np 4 \"$@\"");
    plan->wrapper = *wrapper ? wrapper : NULL;
    if (start_paused)
        vector_push(&plan->arguments, "--start-paused");
    if (*duration) {
        vector_push(&plan->arguments, "--duration");
        vector_push(&plan->arguments, duration);
    }
    if (!pid)
        return read_program(plan, program, arguments, in_its_directory);
    if (*program)
        return error_usage("name a program to start or a process to attach to, but not both");
    vector_push(&plan->arguments, "--target-pid");
    vector_push(&plan->arguments, arena_format(&plan->arena, "%" JSON_INTEGER_FORMAT, pid));
    return NULL;
}

static void push_all(string_vector *vector, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        vector_push(vector, words[i]);
}

void run_plan_command(const struct run_plan *plan, const char *sonde, const char *result,
                      string_vector *command) {
    const char *shell[] = {"/bin/sh", "-c", plan->wrapper, "wrapper"};
    const char *collect[] = {sonde, "collect", plan->analysis->name, "-r", result};
    if (plan->wrapper)
        push_all(command, shell, COUNT_OF(shell));
    push_all(command, collect, COUNT_OF(collect));
    push_all(command, plan->arguments.items, plan->arguments.count);
    vector_push(command, NULL);
}

/* Replaces an earlier setting of the same name. */
static void set_variable(string_vector *environment, const char *setting) {
    size_t length = strcspn(setting, "=") + 1;
    VECTOR_FOR_EACH (earlier, environment) {
        if (strncmp(*earlier, setting, length) == 0) {
            *earlier = setting;
            return;
        }
    }
    vector_push(environment, setting);
}

void run_plan_environment(struct run_plan *plan, string_vector *environment) {
    for (char **setting = environ; *setting; setting++)
        vector_push(environment, *setting);
    set_variable(environment, arena_format(&plan->arena, "PWD=%s", plan->working_directory));
    VECTOR_FOR_EACH (setting, &plan->environment)
        set_variable(environment, *setting);
    vector_push(environment, NULL);
}

char *run_plan_describe(const struct run_plan *plan, const char *result) {
    struct buffer line = {0};
    buffer_append_text(&line, "cd ");
    text_append_shell_word(&line, plan->working_directory);
    buffer_append_text(&line, " &&");
    VECTOR_FOR_EACH (setting, &plan->environment) {
        int length = (int)strcspn(*setting, "=") + 1;
        buffer_format(&line, " %.*s", length, *setting);
        text_append_shell_word(&line, *setting + length);
    }
    CLEANUP(vector_deinit) string_vector command = {0};
    run_plan_command(plan, "sonde", result, &command);
    for (const char **word = command.items; *word; word++) {
        buffer_append_text(&line, " ");
        text_append_shell_word(&line, *word);
    }
    return buffer_text(&line);
}
