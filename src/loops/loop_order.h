/* The order in which a function's loops can run, leaving aside the ways back to their headers. */
#pragma once

#include "loops/loop_forest.h"

#define LOOP_WINDOW 64

/* A set of loops by rank, which forgets those that are LOOP_WINDOW or more below its highest. */
struct loop_window {
    uint32_t highest;
    uint64_t bits; /* bit 0 is the highest */
};

struct ordered_loop {
    uint32_t index;              /* in the forest */
    struct loop_window earlier;  /* what can run before it */
    struct loop_window previous; /* with no other loop in between */
};

/* By rank: a loop comes after those that can run before it, and after those around it. */
typedef VECTOR(struct ordered_loop) loop_order;

void loop_order_find(loop_order *order, const struct flow_graph *graph,
                     const struct loop_forest *forest);

static inline bool loop_window_has(struct loop_window window, uint32_t rank) {
    return rank <= window.highest && window.highest - rank < LOOP_WINDOW &&
           window.bits >> (window.highest - rank) & 1;
}
