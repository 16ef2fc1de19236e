#include "profile/lookup.h"

#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

static int fold(char character) {
    return character == '-' || character == '_' ? ' ' : tolower((unsigned char)character);
}

static bool same_words(const char *left, const char *right) {
    while (*left && fold(*left) == fold(*right)) {
        left++;
        right++;
    }
    return !*left && !*right;
}

struct error *lookup_name(const char *kind, const char *typed, const char *const *names,
                          size_t count, size_t *index) {
    struct nearest nearest = {.typed = typed};
    CLEANUP(buffer_deinit) struct buffer choices = {0};
    for (size_t i = 0; i < count; i++) {
        if (same_words(typed, names[i])) {
            *index = i;
            return NULL;
        }
        spelling_consider(&nearest, names[i]);
        buffer_format(&choices, "%s%s", i ? ", " : "", names[i]);
    }
    if (nearest.best)
        return error_usage("unknown %s '%s'; did you mean '%s'?", kind, typed, nearest.best);
    return error_usage("unknown %s '%s'; choose from %s", kind, typed, buffer_text(&choices));
}

uint32_t lookup_id(const char *typed) {
    if (*typed != LOOKUP_ID_SIGN)
        return 0;
    size_t digits = strspn(typed + 1, "0123456789");
    return digits <= 9 && !typed[1 + digits] ? (uint32_t)strtoul(typed + 1, NULL, 10) : 0;
}

/* Returns what follows the template arguments that start at `text`, or `text` if they never end. */
static const char *skip_arguments(const char *text) {
    size_t depth = 0;
    for (const char *next = text; *next; next++) {
        depth += *next == '<';
        if (*next == '>' && --depth == 0)
            return next + 1;
    }
    return text;
}

static bool same_but_for_arguments(const char *name, const char *typed) {
    while (*name) {
        const char *after = *name == '<' && *typed != '<' ? skip_arguments(name) : name;
        if (after != name)
            name = after;
        else if (*name++ != *typed++)
            return false;
    }
    return !*typed;
}

static bool names_some_scope(const char *name, const char *typed) {
    size_t depth = 0;
    for (const char *next = name; *next; next++) {
        bool starts_scope = next == name || (next > name + 1 && next[-1] == ':' && next[-2] == ':');
        if (depth == 0 && starts_scope && same_but_for_arguments(next, typed))
            return true;
        if (*next == '<' || *next == '(')
            depth++;
        else if ((*next == '>' || *next == ')') && depth)
            depth--;
    }
    return false;
}

enum lookup_match lookup_match_function(const struct result_function *function, const char *typed) {
    if (strcmp(function->name, typed) == 0 || strcmp(function->full_name, typed) == 0)
        return MATCH_EXACT;
    bool loose = names_some_scope(function->name, typed) ||
                 (strchr(typed, '(') && names_some_scope(function->full_name, typed));
    return loose ? MATCH_LOOSE : MATCH_NONE;
}

enum lookup_match lookup_best_match(const struct result *result, const char *typed) {
    if (lookup_id(typed))
        return lookup_id(typed) < result->functions.count ? MATCH_EXACT : MATCH_NONE;
    enum lookup_match best = MATCH_NONE;
    VECTOR_FOR_EACH (function, &result->functions) {
        enum lookup_match match = lookup_match_function(function, typed);
        best = MAX(best, match);
    }
    return best;
}

struct error *lookup_unknown_function(const struct result *result, const char *typed) {
    struct nearest nearest = {.typed = typed};
    const char *containing = NULL;
    VECTOR_FOR_EACH (function, &result->functions) {
        if (!*function->name)
            continue;
        spelling_consider(&nearest, function->name);
        const char *colon = strrchr(function->name, ':');
        if (colon)
            spelling_consider(&nearest, colon + 1);
        if (strcasestr(function->name, typed) &&
            (!containing || strlen(function->name) < strlen(containing)))
            containing = function->name;
    }
    const char *meant = nearest.best ? nearest.best : containing;
    if (meant)
        return error_usage("no function '%s' was sampled; did you mean '%s'?", typed, meant);
    return error_usage(
        "no function '%s' was sampled; 'sonde report hotspots' lists those that were", typed);
}
