/* The tables of a result that come from running its program again, with counting copies of its hot
 * functions. Addresses are the module's own, and a source loop is known by its `address`. */
#pragma once

#include "base/macros.h"

/* Instructions that ran one after another, so often in all threads and ranks. A stretch ends at a
 * branch or a call, and lies within one block. Every instruction of a counted function is in one.
 * Sorted by module, then address. */
struct result_stretch {
    uint32_t module;
    uint32_t size; /* in bytes */
    uint64_t address;
    uint64_t runs;
    uint64_t taken; /* of those, how many took the conditional branch at its end */
};

/* A function that was to be counted, and was left alone. */
struct result_uncounted {
    uint32_t module;
    uint64_t address;   /* of its first saved piece */
    const char *reason; /* a clause, such as "it makes system calls of its own" */
};

/* A source loop that was chosen. */
struct result_chosen_loop {
    uint32_t module;
    uint32_t is_watched; /* for dependences, and not only counted */
    uint64_t address;
};
