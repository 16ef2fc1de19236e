#include "cli/mistake.h"

#include "base/spelling.h"

#include <string.h>
#include <sys/stat.h>

static bool is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void consider_actions(struct nearest *nearest) {
    for (size_t i = 0; i < action_count; i++)
        spelling_consider(nearest, actions[i].name);
}

struct error *mistake_unknown_action(struct word word) {
    for (const struct action *action = actions; action < actions + action_count; action++)
        if (action->subjects && grammar_has_choice(action->subjects, word.name))
            return error_usage("unknown action '%s'; did you mean 'sonde %s %s'?", word.typed,
                               action->name, word.name);

    CLEANUP(arena_deinit) struct arena arena = {0};
    struct nearest nearest = {.typed = spelling_name(&arena, word.name)};
    consider_actions(&nearest);
    if (nearest.best)
        return error_usage("unknown action '%s'; did you mean '%s'?", word.typed, nearest.best);
    return error_usage("unknown action '%s'; see 'sonde help', or profile a program of that name "
                       "with 'sonde -- %s'",
                       word.typed, word.typed);
}

/* For a word that is known, but belongs elsewhere; else NULL. */
static struct error *explain_misplaced(struct word word, const char *name,
                                       const struct action *action) {
    if (action->launches && grammar_has_choice(&knob_choices, name))
        return error_usage("'%s' is a knob; write --knob %s=%s", word.typed, name,
                           word.value ? word.value : "VALUE");
    for (const struct action *other = actions; other < actions + action_count; other++)
        if (grammar_find_option(word.name, other->bit))
            return error_usage("'%s' is an option of %s, not of %s; see 'sonde help %s'",
                               word.typed, other->name, action->name, action->name);
    if (grammar_find_action(word.name, true))
        return error_usage("'%s' is a second action after %s; run one at a time", word.typed,
                           action->name);
    return NULL;
}

struct error *mistake_unknown_option(struct word word, const struct action *action) {
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct nearest nearest = {.typed = spelling_name(&arena, word.name)};
    if (action)
        TRY(explain_misplaced(word, nearest.typed, action));
    else
        consider_actions(&nearest);
    for (size_t i = 0; i < option_count; i++)
        if (!action || (options[i].actions & action->bit))
            spelling_consider(&nearest, options[i].name);

    if (nearest.best)
        return error_usage("unknown option '%s'; did you mean '--%s'?", word.typed, nearest.best);
    return error_usage("unknown option '%s'; see 'sonde help%s%s'", word.typed, action ? " " : "",
                       action ? action->name : "");
}

struct error *mistake_extra_word(const char *typed, const struct action *action) {
    if (grammar_find_option("result-dir", action->bit) && is_directory(typed))
        return error_usage("unexpected '%s'; to name a result, write '-r %s'", typed, typed);
    return error_usage("unexpected '%s'; the form is 'sonde %s%s%s'", typed, action->name,
                       *action->synopsis ? " " : "", action->synopsis);
}

struct error *mistake_explain_subject(struct error *error, const char *typed,
                                      const struct action *action) {
    struct error *better = NULL;
    if (action->launches && strchr(typed, '/'))
        better = error_usage("the %s is missing before '%s'; write 'sonde %s %s -- %s'",
                             action->subjects->noun, typed, action->name,
                             action->subjects->at(0).name, typed);
    else if (!action->launches && is_directory(typed))
        better = mistake_extra_word(typed, action);
    if (!better)
        return error;
    error_destroy(error);
    return better;
}
