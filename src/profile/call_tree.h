/* The selected stacks as a tree of functions, from the roots down. */
#pragma once

#include "profile/profile.h"
#include "profile/tree_walk.h"

struct call_node {
    uint32_t function; /* or a loop, as in loop_frames.h */
    uint64_t self_ns, total_ns;
};

/* Node 0 stands above the roots and has all the time. A parent's id is below its child's. With
 * several measures, the times of nodes and rows are their prominence. */
struct call_tree {
    VECTOR(struct call_node) nodes;
    VECTOR(struct tree_links) links;
    size_t function_count;
    uint64_t whole_ns; /* what is 100% of a node's times */
    uint64_t wholes_ns[MEASURE_COUNT];
    struct amount_table amounts; /* by node; empty with one measure */
};

/* `aliases`, if not NULL, gives for each function the one that it counts as. Release the tree even
 * if this fails. */
MUST_USE struct error *call_tree_init(struct call_tree *tree, struct profile *profile,
                                      const uint32_t *aliases);
MUST_USE struct error *call_tree_init_measures(struct call_tree *tree, struct profile *profile,
                                               const struct measure_list *measures);
void call_tree_deinit(struct call_tree *tree);

/* A node as a walk hands it out. */
struct call_row {
    uint32_t function; /* 0 stands for callers that were not followed */
    uint32_t depth;    /* 0 at a root */
    uint64_t self_ns, total_ns;
    struct amount_set amounts; /* only with several measures */
    bool has_children;
};
#define CALL_ROW_UNFOLLOWED "[deeper callers]" /* the name of function 0 */

/* A walk hands out a node, and then all below it. */
struct call_walk {
    uint64_t least_ns; /* nodes with less time are passed over, with all below them */
    /* Orders siblings, as for qsort_r; both are a `struct call_row`. */
    int (*compare)(const void *left, const void *right, void *context);
    /* False ends the walk. */
    bool (*visit)(const struct call_row *row, void *context);
    void *context;
    /* Asked after `visit`: whether to go below the row. NULL for always. */
    bool (*enters)(const struct call_row *row, void *context);
    /* Unless 0, these promise what `enters` will say, which saves a bottom-up walk much work: */
    uint32_t root;        /* no other root matters */
    uint32_t depth_limit; /* nor rows of this depth */
};

/* From the roots to their callees. `least_ns` applies to total time. */
void call_tree_walk(const struct call_tree *tree, const struct call_walk *walk);
