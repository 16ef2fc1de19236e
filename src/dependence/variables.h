/* Follows values through the chosen passes of a trace. A variable is a register, or a cell of
 * memory that one pass writes and a later one reads, with the value that it has at the top of a
 * pass.
 *
 * A burst holds no values, so integers are given stand-ins, which go through sums as the real ones
 * do and are scrambled by all else. An induction's stand-in grows by the same in every pass. */
#pragma once

#include "dependence/trace.h"
#include "loops/value_graph.h"

#define VARIABLE_FIRST_CELL 64

struct variable {
    uint64_t address;   /* of a cell */
    place_set sources;  /* the variables that its next value depends on, in any pass */
    place_set computed; /* those among them that are more than passed on */
    struct code_place writer, reader; /* what made its next value, and what uses it first */
    uint32_t most_stores; /* in one pass, of what depends on it, to addresses that move */
    uint64_t growth;
    bool has_growth, grows_unevenly;
    bool is_sometimes_kept; /* a pass left it alone */
    bool takes_data;        /* from moving addresses, or from callees that were not followed */
    bool is_calculated;     /* and not only loaded */
    bool is_floating;
    const struct traced_access *loader; /* of its next value; or NULL */
    bool has_several_loaders;           /* as the passes took different paths */
};

struct variables {
    struct variable of[PLACE_COUNT];
    uint32_t count;
    place_set written, changing, used;
    place_set combined[COMBINE_COUNT]; /* those from which an input of this kind came */
    place_set observed;                /* in an address, a store that moves, or an argument */
    place_set tested;                  /* by a branch */
    place_set *stored;                 /* by access of the trace; the caller allocates it */
};

/* The cells' addresses, the count and `stored` are set beforehand, and the rest is zero. */
void variables_follow(struct variables *variables, const struct trace *trace);

static inline uint32_t place_first(place_set set) {
    return (uint32_t)((uint64_t)set ? __builtin_ctzll((uint64_t)set)
                                    : 64 + __builtin_ctzll((uint64_t)(set >> 64)));
}
