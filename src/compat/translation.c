#include "compat/translation.h"

#include "base/spelling.h"
#include "cli/cli.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

void translation_init(struct translation *translation, const struct compat_command *command,
                      char *const *words) {
    *translation = (struct translation){command, .words = {&translation->arena, words}};
}

void translation_deinit(struct translation *translation) {
    vector_deinit(&translation->options);
    vector_deinit(&translation->kept);
    arena_deinit(&translation->arena);
}

int translation_main(const struct compat_command *command, char *const *words,
                     struct error *(*work)(struct translation *translation, int *exit_status)) {
    CLEANUP(translation_deinit) struct translation translation;
    translation_init(&translation, command, words);
    int exit_status = 0;
    struct error *error = work(&translation, &exit_status);
    int error_status = error ? compat_fail(error) : 0;
    return exit_status ? exit_status : error_status;
}

void translation_keep(struct translation *translation, const char *name, const char *value) {
    vector_push(&translation->kept, (struct kept_option){name, value});
}

void translation_add(struct translation *translation, const char *name, const char *value) {
    vector_push(&translation->options, arena_format(&translation->arena, "--%s%s%s", name,
                                                    value ? "=" : "", value ? value : ""));
}

const char *translation_value(const struct translation *translation, const char *name) {
    const char *value = NULL;
    VECTOR_FOR_EACH (kept, &translation->kept)
        value = strcmp(kept->name, name) == 0 ? kept->value : value;
    return value;
}

bool translation_has(const struct translation *translation, const char *name) {
    VECTOR_FOR_EACH (option, &translation->options) {
        const char *added = *option + strlen("--");
        if (strcspn(added, "=") == strlen(name) && strncmp(added, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

char **translation_take_rest(struct translation *translation) {
    struct words ahead = translation->words;
    if (words_take(&ahead).kind == WORD_SEPARATOR)
        translation->words = ahead;
    return words_take_rest(&translation->words);
}

const char *translation_full_path(struct translation *translation, const char *typed) {
    const char *path = spelling_path(&translation->arena, typed);
    AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    return here ? arena_format(&translation->arena, "%s/%s", here, path) : path;
}

/* The flags ask for a search that is recursive, or comes first. */
struct error *translation_search_dir(struct translation *translation, const char *value) {
    static const struct {
        const char *name;
        bool for_binaries, for_source;
    } kinds[] = {{"all", true, true}, {"bin", true}, {"sym", true}, {"src", false, true}};
    size_t length = strcspn(value, ":=/");
    const char *equals = strchr(value, '=');
    bool has_kind = equals && value[length] != '/' && access(value, F_OK) != 0;
    const char *path = translation_full_path(translation, has_kind ? equals + 1 : value);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (has_kind &&
            (length != strlen(kinds[i].name) || strncmp(value, kinds[i].name, length) != 0))
            continue;
        if (kinds[i].for_binaries)
            translation_add(translation, "search-dir", path);
        if (kinds[i].for_source)
            translation_add(translation, "source-search-dir", path);
        return NULL;
    }
    return error_usage("--search-dir: '%s' is not all, bin, sym or src before a folder; write it "
                       "as in src:r=./source",
                       value);
}

static bool names(struct word word, const struct foreign_option *option) {
    return word.name[0] && !word.name[1] ? word.name[0] == option->letter
                                         : strcasecmp(word.name, option->name) == 0;
}

/* A forgotten value must not swallow the option or separator that follows it. */
static bool value_follows(struct words words, const struct foreign_option *table) {
    struct word word = words_take(&words);
    for (; word.kind == WORD_DASHED && table->name; table++)
        if (names(word, table))
            return false;
    return word.kind != WORD_SEPARATOR;
}

static struct error *find_option(const struct translation *translation,
                                 const struct foreign_option *table, struct word word,
                                 const struct foreign_option **found) {
    struct nearest nearest = {word.name};
    for (*found = table; (*found)->name; ++*found) {
        if (names(word, *found))
            return NULL;
        spelling_consider(&nearest, (*found)->name);
    }
    if (nearest.best)
        return error_usage("%s has no option '%s'; did you mean --%s?", translation->command->name,
                           word.typed, nearest.best);
    return error_usage("%s has no option '%s'; see '%s --help'", translation->command->name,
                       word.typed, translation->command->name);
}

static struct error *treat(struct translation *translation, const struct foreign_option *option,
                           const char *value) {
    if (option->translate)
        return option->translate(translation, value);
    if (option->treatment == TREAT_REFUSE)
        return error_usage("Sonde does not support --%s; %s", option->name, option->text);
    if (option->treatment == TREAT_IGNORE)
        compat_note("--%s has no effect here: %s", option->name, option->text);
    else if (option->treatment == TREAT_KEEP)
        translation_keep(translation, option->name, value ? value : "");
    else
        translation_add(translation, option->text ? option->text : option->name, value);
    return NULL;
}

struct error *translation_read(struct translation *translation,
                               const struct foreign_option *table) {
    for (;;) {
        struct words ahead = translation->words;
        struct word word = words_take(&ahead);
        if (word.kind != WORD_DASHED)
            return NULL;
        translation->words = ahead;
        const struct foreign_option *option = NULL;
        TRY(find_option(translation, table, word, &option));
        if (word.value && !option->takes_value)
            return error_usage("--%s takes no value; leave out '=%s'", option->name, word.value);
        const char *value = word.value;
        if (!value && option->takes_value && value_follows(translation->words, table))
            value = words_take_value(&translation->words);
        if (option->takes_value && (!value || !*value))
            return error_usage("--%s needs a value; see '%s --help'", option->name,
                               translation->command->name);
        TRY(treat(translation, option, value));
    }
}

static char *const *spell_out(struct translation *translation, const char *action,
                              const char *subject, char *const *program) {
    CLEANUP(vector_deinit) string_vector words = {0};
    vector_push(&words, action);
    if (subject)
        vector_push(&words, subject);
    VECTOR_FOR_EACH (option, &translation->options)
        vector_push(&words, *option);
    if (program && *program)
        vector_push(&words, "--");
    for (; program && *program; program++)
        vector_push(&words, *program);
    vector_push(&words, NULL);
    return (char *const *)arena_copy(&translation->arena, (const void *)words.items,
                                     words.count * sizeof(char *));
}

int translation_run(struct translation *translation, const char *action, const char *subject,
                    char *const *program) {
    return cli_run_with(spell_out(translation, action, subject, program), translation->action);
}

struct error *translation_parse(struct translation *translation, const char *action,
                                const char *subject, char *const *program,
                                struct invocation *invocation) {
    cli_occupy_closed_streams();
    return invocation_parse(invocation, spell_out(translation, action, subject, program));
}
