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

static inline int result_stretch_compare(const void *left, const void *right) {
    const struct result_stretch *first = left, *second = right;
    return first->module != second->module ? COMPARE(first->module, second->module)
                                           : COMPARE(first->address, second->address);
}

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
    uint64_t data_bytes; /* that its accesses range over in one rank; 0 if that was not measured */
};

/* The next three tables tell what the bursts of a watched source loop showed. They have no order,
 * and several rows may be about the same thing, so the tables of two runs merge by being joined. */

/* Bits of a set: what a loop did that the bursts do not show. */
enum blind_spot {
    BLIND_CALLS = 1 << 0,
    BLIND_GATHERS = 1 << 1,
    BLIND_SCATTERS = 1 << 2,
    BLIND_MASKED_ACCESSES = 1 << 3,
    BLIND_OTHER_ACCESSES = 1 << 4, /* by string instructions, or to thread-local data */
    BLIND_X87 = 1 << 5,            /* values that stay in its registers */
    BLIND_PURE_CALLS = 1 << 6,     /* to mathematical functions, which keep no state */
};

struct result_watched_loop {
    uint32_t module;
    uint32_t blind_spots;
    uint64_t address;
    uint64_t bursts, iterations;
    uint64_t longest;    /* the most iterations in one burst */
    const char *callees; /* that were not followed, joined by ", " */
};

/* The later one comes, the more it stands in the way. */
enum dependence_kind {
    DEPENDENCE_PRIVATE,   /* a variable that each iteration writes before it reads it */
    DEPENDENCE_KEPT_LOAD, /* a register keeps what one iteration loaded for the next */
    DEPENDENCE_REDUCTION,
    DEPENDENCE_WAW,
    DEPENDENCE_WAR,
    DEPENDENCE_RAW,
    DEPENDENCE_KIND_COUNT,
};

enum dependence_carrier {
    CARRIER_MEMORY,
    CARRIER_CELL,     /* one place in memory */
    CARRIER_REGISTER, /* or the slot of the stack that it is spilled to */
    CARRIER_COUNT,
};

/* Between an instruction in one iteration, the source, and one in a later iteration, the sink. */
struct result_dependence {
    uint32_t module;
    uint32_t kind, carrier;
    uint32_t source_module, sink_module;
    uint64_t address; /* of the loop */
    uint64_t source_address, sink_address;
    uint64_t least_distance, most_distance; /* in iterations of the source */
    const char *operation;                  /* of a reduction, as OpenMP spells it; or empty */
};

enum stride_kind {
    STRIDE_UNIFORM, /* the address stays the same */
    STRIDE_UNIT,
    STRIDE_CONSTANT,
    STRIDE_IRREGULAR,
    STRIDE_UNSEEN, /* of a gather or scatter */
    STRIDE_KIND_COUNT,
};

/* How the address of one of a loop's own instructions moves in an iteration of the source. */
struct result_stride {
    uint32_t module;
    uint32_t kind;
    uint32_t is_store;
    uint64_t address; /* of the loop */
    uint64_t access_address;
    uint64_t bytes; /* signed; 0 unless it is unit or constant */
};
