#include "cli/grammar.h"

#include "base/spelling.h"

#include <string.h>
#include <strings.h>

static bool is_letter(const char *word, char letter) {
    return letter && word[0] == letter && word[1] == '\0';
}

const struct action *grammar_find_action(const char *word, bool dashed) {
    for (const struct action *action = actions; action < actions + action_count; action++)
        if (strcasecmp(word, action->name) == 0 || (dashed && is_letter(word, action->letter)))
            return action;
    return NULL;
}

const struct parameter *grammar_find_option(const char *word, unsigned action_bits) {
    for (const struct parameter *option = options; option < options + option_count; option++)
        if ((option->actions & action_bits) &&
            (strcasecmp(word, option->name) == 0 || is_letter(word, option->letter)))
            return option;
    return NULL;
}

bool grammar_has_choice(const struct choices *choices, const char *name) {
    for (size_t i = 0; choices->at(i).name; i++)
        if (strcasecmp(name, choices->at(i).name) == 0)
            return true;
    return false;
}

const char *grammar_list_choices(const struct choices *choices, struct arena *arena) {
    CLEANUP(buffer_deinit) struct buffer list = {0};
    for (size_t i = 0; choices->at(i).name; i++) {
        if (i > 0)
            buffer_append_text(&list, choices->at(i + 1).name ? ", " : " or ");
        buffer_append_text(&list, choices->at(i).name);
    }
    return arena_copy_string(arena, buffer_text(&list));
}

struct error *grammar_choose(const struct choices *choices, const char *typed, struct arena *arena,
                             size_t *index) {
    struct nearest nearest = {.typed = spelling_name(arena, typed)};
    for (*index = 0; choices->at(*index).name; ++*index) {
        const char *name = choices->at(*index).name;
        if (strcmp(name, nearest.typed) == 0)
            return NULL;
        spelling_consider(&nearest, name);
    }
    if (nearest.best)
        return error_usage("unknown %s '%s'; did you mean '%s'?", choices->noun, typed,
                           nearest.best);
    return error_usage("unknown %s '%s'; choose %s", choices->noun, typed,
                       grammar_list_choices(choices, arena));
}
