/* Who calls whom, and for how long. */
#pragma once

#include "profile/call_tree.h"

/* The callee's time while this call was on the stack. */
struct call_edge {
    uint32_t caller, callee; /* functions */
    struct amounts times;
};

struct call_graph {
    struct amounts *functions; /* by function; a total counts recursion once */
    VECTOR(struct call_edge) edges;
    struct amount_table function_amounts, edge_amounts; /* empty with one measure */
};

void call_graph_init(struct call_graph *graph, const struct call_tree *tree);
void call_graph_deinit(struct call_graph *graph);
