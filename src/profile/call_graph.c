#include "profile/call_graph.h"

#include "base/map.h"

/* By node: the index of the edge that leads to it, plus 1; 0 at a root. */
static uint32_t *find_edges(struct call_graph *graph, const struct call_tree *tree) {
    uint32_t *edge_of = memory_allocate(tree->nodes.count, sizeof(uint32_t));
    CLEANUP(map_deinit) struct map edges = {0};
    for (size_t node = 1; node < tree->nodes.count; node++) {
        uint32_t parent = tree->links.items[node].parent;
        if (!parent)
            continue;
        struct call_edge edge = {tree->nodes.items[parent].function,
                                 tree->nodes.items[node].function};
        edge_of[node] = map_intern(&edges, map_pair(edge.caller, edge.callee),
                                   (uint32_t)graph->edges.count + 1);
        if (edge_of[node] > graph->edges.count)
            vector_push(&graph->edges, edge);
    }
    return edge_of;
}

/* `active` counts the occurrences on the path to the node. */
static void account(struct call_times *times, uint32_t *active, const struct call_node *node,
                    bool leaving) {
    if (leaving) {
        --*active;
        return;
    }
    times->self_ns += node->self_ns;
    if (++*active == 1)
        times->total_ns += node->total_ns;
}

void call_graph_init(struct call_graph *graph, const struct call_tree *tree) {
    *graph = (struct call_graph){memory_allocate(tree->function_count, sizeof(struct call_times))};
    AUTO_FREE uint32_t *edge_of = find_edges(graph, tree);
    AUTO_FREE uint32_t *active_functions = memory_allocate(tree->function_count, sizeof(uint32_t));
    AUTO_FREE uint32_t *active_edges = memory_allocate(graph->edges.count + 1, sizeof(uint32_t));
    for (struct tree_step step = {0}; tree_advance(tree->links.items, &step);) {
        const struct call_node *node = &tree->nodes.items[step.node];
        account(&graph->functions[node->function], &active_functions[node->function], node,
                step.leaving);
        uint32_t edge = edge_of[step.node];
        if (edge)
            account(&graph->edges.items[edge - 1].times, &active_edges[edge], node, step.leaving);
    }
}

void call_graph_deinit(struct call_graph *graph) {
    free(graph->functions);
    graph->functions = NULL;
    vector_deinit(&graph->edges);
}
