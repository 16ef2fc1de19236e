/* Reads the arguments one word at a time. A command pasted from a web page may have no-break spaces
 * where the shell needed plain ones, so an argument can hold several words. Only what is taken is
 * ever split, which keeps the program's own arguments as they are. Copy the reader to look ahead.
 */
#pragma once

#include "base/arena.h"

struct words {
    struct arena *arena;
    char *const *next;
    char *pending; /* the rest of an argument that was split, or NULL */
};

enum word_kind {
    WORD_END,
    WORD_SEPARATOR, /* "--" */
    WORD_DASHED,
    WORD_BARE,
};

struct word {
    enum word_kind kind;
    const char *typed; /* up to the '=' of a dashed word */
    const char *name;  /* the same without leading dashes, spelled plainly, in its own case */
    const char *value; /* after the '=' of a dashed word, or NULL */
};

struct word words_take(struct words *words);
/* Takes the next word as it was typed, or gives NULL at the end. */
const char *words_take_value(struct words *words);
/* Takes all that is left, untouched and ended by NULL. */
char **words_take_rest(struct words *words);
