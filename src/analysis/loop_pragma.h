/* The OpenMP directive that would share a loop's iterations among threads. */
#pragma once

#include "analysis/source_tokens.h"
#include "base/arena.h"

/* What the run showed on a line of the loop's file; 0 for one elsewhere. */
struct pragma_hint {
    uint32_t line;
    const char *operation; /* of a reduction, as OpenMP spells it, and empty for min or max; NULL
                              for a temporary in memory */
};

struct loop_pragma {
    const char *text;
    uint32_t line;         /* that it goes before */
    const char *caution;   /* sentences on what it leaves to the reader; or empty */
    bool is_read;          /* from the loop's source */
    const char *handed_on; /* a variable that is carried, but no counter or reduction; or NULL */
};

/* Without tokens, it names no variables. Its texts live in the arena. */
struct loop_pragma loop_pragma_write(const struct source_tokens *tokens, uint32_t line,
                                     const struct pragma_hint *hints, size_t hint_count,
                                     struct arena *arena);
