#include "loops/remark_words.h"

#include <string.h>

/* A cause comes before what may follow from it. gcc's "control flow in loop" is not here: it may
 * mean an early exit, an inner loop, a call that sets errno or a branch, which the code tells
 * apart. */
static const struct {
    const char *words;
    enum reason_kind kind;
} phrases[] = {
    {"multiple nested loops", REASON_OUTER_LOOP},
    {"consecutive inner loops", REASON_OUTER_LOOP},
    {"inner-loop", REASON_OUTER_LOOP},
    {"outer-loop", REASON_OUTER_LOOP},
    {"outerloop", REASON_OUTER_LOOP},
    {"not the innermost loop", REASON_OUTER_LOOP},
    {"statement clobbers memory", REASON_CALL},
    {"call instruction cannot", REASON_CALL},
    {"library call cannot", REASON_CALL},
    {"function is not vectorizable", REASON_CALL},
    {"number of iterations cannot", REASON_EARLY_EXIT},
    {"could not determine number of loop iterations", REASON_EARLY_EXIT},
    {"multiple exits", REASON_EARLY_EXIT},
    {"early exit", REASON_EARLY_EXIT},
    {"control flow cannot be substituted", REASON_CONTROL_FLOW},
    {"switch statement", REASON_CONTROL_FLOW},
    {"conditionally executed", REASON_CONTROL_FLOW},
    {"reorder floating-point", REASON_ORDERED_REDUCTION},
    {"unsafe fp math", REASON_ORDERED_REDUCTION},
    {"cannot identify array bounds", REASON_ALIASING},
    {"reorder memory operations", REASON_ALIASING},
    {"alias", REASON_ALIASING},
    {"runtime pointer checks", REASON_ALIASING},
    {"dependence", REASON_DEPENDENCE},
    {"dependent memory operations", REASON_DEPENDENCE},
    {"could not be identified as reduction", REASON_DEPENDENCE},
    {"def-use cycle", REASON_DEPENDENCE},
    {"unsupported use in stmt", REASON_DEPENDENCE},
    {"gather", REASON_STRIDE},
    {"scatter", REASON_STRIDE},
    {"complicated access pattern", REASON_STRIDE},
    {"bad data access", REASON_STRIDE},
    {"in-order", REASON_ORDERED_REDUCTION},
    {"step unknown", REASON_STRIDE},
    {"profitable", REASON_NOT_PROFITABLE},
    {"worthwhile", REASON_NOT_PROFITABLE},
    {"vectorization is not beneficial", REASON_NOT_PROFITABLE},
    {"iteration count", REASON_NOT_PROFITABLE},
};

/* What follows the last colon may quote the program, whose names are not the compiler's words. */
static size_t own_words_length(const char *line, size_t length) {
    const char *quote = memmem(line, length, " = ", 3);
    if (!quote)
        quote = memmem(line, length, " (", 2);
    const char *colon = quote ? memrchr(line, ':', (size_t)(quote - line)) : NULL;
    return colon ? (size_t)(colon - line) : length;
}

struct telling_message remark_words_choose(const char *messages) {
    struct telling_message best = {REASON_UNKNOWN, messages, strcspn(messages, "\n")};
    size_t best_rank = COUNT_OF(phrases);
    for (const char *line = messages; *line;) {
        size_t length = strcspn(line, "\n");
        size_t own_length = own_words_length(line, length);
        for (size_t rank = 0; rank < best_rank; rank++) {
            if (memmem(line, own_length, phrases[rank].words, strlen(phrases[rank].words))) {
                best = (struct telling_message){phrases[rank].kind, line, length};
                best_rank = rank;
            }
        }
        line += length + (line[length] == '\n');
    }
    return best;
}
