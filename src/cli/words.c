#include "cli/words.h"

#include "base/spelling.h"

#include <string.h>

static char *skip_pasted_spaces(char *text) {
    while (spelling_pasted_space_length(text))
        text += spelling_pasted_space_length(text);
    return text;
}

static char *take_argument(struct words *words) {
    char *argument = words->pending;
    words->pending = NULL;
    return argument || !*words->next ? argument : *words->next++;
}

/* Cuts `text` at `end`, and keeps what follows for the next word. */
static const char *cut(struct words *words, const char *text, char *end) {
    char *rest = skip_pasted_spaces(end);
    words->pending = *rest ? rest : NULL;
    return arena_copy(words->arena, text, (size_t)(end - text));
}

/* A value may be a file name with such a space in it, so it ends only before a dash. */
static const char *cut_value(struct words *words, char *text) {
    char *end = text;
    while (*end) {
        char *after = skip_pasted_spaces(end);
        if (after != end && (!*after || spelling_dash_length(after)))
            break;
        end = after != end ? after : end + 1;
    }
    return cut(words, text, end);
}

const char *words_take_value(struct words *words) {
    char *argument = take_argument(words);
    return argument ? cut_value(words, skip_pasted_spaces(argument)) : NULL;
}

static void classify_dashed(struct word *word) {
    size_t dash_count = strspn(word->name, "-");
    if (word->name[dash_count] || word->value) {
        word->kind = WORD_DASHED;
        word->name += MIN(dash_count, 2);
    } else if (strcmp(word->typed, "-") != 0 && dash_count <= 2) {
        /* Web pages turn two hyphens into one long dash. */
        word->kind = WORD_SEPARATOR;
    }
}

struct word words_take(struct words *words) {
    char *text = take_argument(words);
    while (text && *text && !*skip_pasted_spaces(text))
        text = take_argument(words);
    if (!text)
        return (struct word){WORD_END};

    text = skip_pasted_spaces(text);
    bool dashed = spelling_dash_length(text) > 0;
    char *end = text;
    while (*end && !spelling_pasted_space_length(end) && !(dashed && *end == '='))
        end++;

    struct word word = {WORD_BARE, cut(words, text, end)};
    word.name = spelling_plain(words->arena, word.typed);
    if (*end == '=')
        word.value = cut_value(words, end + 1);
    if (dashed)
        classify_dashed(&word);
    return word;
}

char **words_take_rest(struct words *words) {
    size_t count = words->pending != NULL;
    for (char *const *argument = words->next; *argument; argument++)
        count++;
    char **rest = (char **)arena_allocate(words->arena, (count + 1) * sizeof(char *));
    for (size_t i = 0; i < count; i++)
        rest[i] = take_argument(words);
    return rest;
}
