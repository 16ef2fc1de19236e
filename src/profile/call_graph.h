/* Who calls whom, and for how long. */
#pragma once

#include "profile/call_tree.h"

struct call_times {
    uint64_t self_ns, total_ns; /* the total counts recursion once */
};

/* The callee's time while this call was on the stack. */
struct call_edge {
    uint32_t caller, callee; /* functions */
    struct call_times times;
};

struct call_graph {
    struct call_times *functions; /* by function */
    VECTOR(struct call_edge) edges;
};

void call_graph_init(struct call_graph *graph, const struct call_tree *tree);
void call_graph_deinit(struct call_graph *graph);
