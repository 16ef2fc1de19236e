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

static void add_node(struct amounts *sum, struct amounts node, bool outermost) {
    amounts_add(sum, (struct amounts){node.self_ns, outermost ? node.total_ns : 0});
}

/* `active` counts the occurrences on the path to the node. `row` is in `table`. */
static inline void account(const struct call_tree *tree, struct tree_step step, uint32_t *active,
                           struct amounts *times, const struct amount_table *table, size_t row) {
    if (step.leaving) {
        --*active;
        return;
    }
    bool outermost = ++*active == 1;
    const struct call_node *node = &tree->nodes.items[step.node];
    add_node(times, (struct amounts){node->self_ns, node->total_ns}, outermost);
    for (size_t id = 0; id < table->width; id++)
        add_node(&amount_table_row(table, row)[id], amount_table_row(&tree->amounts, step.node)[id],
                 outermost);
}

void call_graph_init(struct call_graph *graph, const struct call_tree *tree) {
    *graph = (struct call_graph){memory_allocate(tree->function_count, sizeof(struct amounts))};
    AUTO_FREE uint32_t *edge_of = find_edges(graph, tree);
    AUTO_FREE uint32_t *active_functions = memory_allocate(tree->function_count, sizeof(uint32_t));
    AUTO_FREE uint32_t *active_edges = memory_allocate(graph->edges.count + 1, sizeof(uint32_t));
    if (tree->amounts.cells) {
        graph->function_amounts = amount_table_create(tree->function_count, tree->amounts.width);
        graph->edge_amounts = amount_table_create(graph->edges.count, tree->amounts.width);
    }
    for (struct tree_step step = {0}; tree_advance(tree->links.items, &step);) {
        uint32_t function = tree->nodes.items[step.node].function, edge = edge_of[step.node];
        account(tree, step, &active_functions[function], &graph->functions[function],
                &graph->function_amounts, function);
        if (edge)
            account(tree, step, &active_edges[edge], &graph->edges.items[edge - 1].times,
                    &graph->edge_amounts, edge - 1);
    }
}

void call_graph_deinit(struct call_graph *graph) {
    free(graph->functions);
    free(graph->function_amounts.cells);
    free(graph->edge_amounts.cells);
    vector_deinit(&graph->edges);
    *graph = (struct call_graph){0};
}
