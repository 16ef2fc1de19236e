/* The nested loops of a flow graph. A loop is a largest set of blocks that all reach one another.
 * The loops within it are those that remain without the edges to its entries. */
#pragma once

#include "loops/flow_graph.h"

#define LOOP_DEPTH_LIMIT 64 /* what lies deeper is part of the loop at this depth */

struct machine_loop {
    uint32_t parent; /* or FLOW_NONE; it comes before its children */
    uint32_t depth;  /* 0 for an outermost one */
    uint32_t header; /* the block at which it is entered; the first, if there are several */
    uint32_t first_block, block_count; /* in `members`; those of inner loops too */
    bool is_irreducible;               /* it has several entries */
    bool has_children;
};

struct loop_forest {
    VECTOR(struct machine_loop) loops;
    u32_vector members;   /* blocks; those of each loop rise */
    u32_vector innermost; /* by block: its loop, or FLOW_NONE */
};

void loop_forest_init(struct loop_forest *forest, const struct flow_graph *graph);
void loop_forest_deinit(struct loop_forest *forest);

static inline uint32_t loop_member(const struct loop_forest *forest, uint32_t loop,
                                   uint32_t index) {
    return forest->members.items[forest->loops.items[loop].first_block + index];
}

/* Appends the blocks that are in no inner loop, from the header on and round again. */
void loop_list_own_blocks(const struct loop_forest *forest, uint32_t loop, u32_vector *blocks);

/* Whether the block is in the loop or in one within it. */
static inline bool loop_holds(const struct loop_forest *forest, uint32_t loop, uint32_t block) {
    uint32_t inner = forest->innermost.items[block];
    while (inner != FLOW_NONE && inner > loop)
        inner = forest->loops.items[inner].parent;
    return inner == loop;
}
