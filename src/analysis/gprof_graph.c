#include "analysis/gprof_graph.h"

#include <string.h>

void gprof_graph_init(struct gprof_graph *graph) {
    *graph = (struct gprof_graph){0};
    vector_resize(&graph->nodes, 1);
    vector_resize(&graph->arcs, 1);
}

void gprof_graph_deinit(struct gprof_graph *graph) {
    vector_deinit(&graph->nodes);
    vector_deinit(&graph->arcs);
    vector_deinit(&graph->ranking);
    map_deinit(&graph->arc_ids);
    arena_deinit(&graph->arena);
}

uint32_t gprof_graph_add_function(struct gprof_graph *graph, const char *name,
                                  const char *sort_name) {
    vector_push(&graph->nodes, (struct gprof_node){name, sort_name});
    return (uint32_t)graph->nodes.count - 1;
}

void gprof_graph_add_arc(struct gprof_graph *graph, struct gprof_arc arc) {
    struct gprof_node *caller = &graph->nodes.items[arc.caller];
    struct gprof_node *callee = &graph->nodes.items[arc.callee];
    *(caller == callee ? &callee->inner_calls : &callee->calls) += arc.calls;
    if (!arc.caller) {
        callee->stray_calls += arc.calls;
        return;
    }
    uint32_t fresh = (uint32_t)graph->arcs.count;
    uint32_t id = map_intern(&graph->arc_ids, map_pair(arc.caller, arc.callee), fresh);
    if (id == fresh) {
        vector_push(&graph->arcs,
                    (struct gprof_arc){arc.caller, arc.callee, .next_in = callee->first_in,
                                       .next_out = caller->first_out});
        callee->first_in = caller->first_out = id;
    }
    graph->arcs.items[id].calls += arc.calls;
    graph->arcs.items[id].self += arc.self;
    graph->arcs.items[id].children += arc.children;
}

/* Tarjan's search for strongly connected components, without recursion. It closes a component only
 * after all that it calls. */
struct search {
    struct gprof_graph *graph;
    struct visit {
        uint32_t order, lowest; /* `order` is 0 before the visit, and CLOSED after its component */
        uint32_t next_arc;
    } * visits;
    uint32_t visit_count;
    u32_vector path, open;
};
#define CLOSED UINT32_MAX

static void hand_up(struct gprof_graph *graph, uint32_t id) {
    struct gprof_node *node = &graph->nodes.items[id];
    GPROF_FOR_EACH_ARC(arc, graph, node->first_out, next_out) {
        if (gprof_graph_is_inner(graph, arc))
            continue;
        const struct gprof_node *callee = gprof_graph_unit(graph, arc->callee);
        if (!graph->is_measured) {
            double share = arc->calls ? (double)arc->calls / (double)callee->calls : 0;
            arc->self = callee->self * share;
            arc->children = callee->children * share;
        }
        node->children += arc->self + arc->children;
        if (node->cycle)
            graph->nodes.items[node->cycle].children += arc->self + arc->children;
    }
}

/* The first member is the one through which the search entered. */
static void add_cycle(struct gprof_graph *graph, const uint32_t *members, size_t count) {
    uint32_t id = gprof_graph_add_function(graph, NULL, "");
    struct gprof_node *nodes = graph->nodes.items;
    struct gprof_node *cycle = &nodes[id];
    cycle->next_member = members[0];
    for (size_t i = 0; i < count; i++) {
        nodes[members[i]].cycle = id;
        nodes[members[i]].next_member = i + 1 < count ? members[i + 1] : 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct gprof_node *member = &nodes[members[i]];
        cycle->self += member->self;
        cycle->calls += member->stray_calls;
        GPROF_FOR_EACH_ARC(arc, graph, member->first_in, next_in) {
            if (arc->caller != arc->callee)
                *(nodes[arc->caller].cycle == id ? &cycle->inner_calls : &cycle->calls) +=
                    arc->calls;
        }
    }
}

static void close_component(struct search *search, uint32_t root) {
    size_t first = search->open.count - 1;
    while (search->open.items[first] != root)
        first--;
    const uint32_t *members = &search->open.items[first];
    size_t count = search->open.count - first;
    if (count > 1)
        add_cycle(search->graph, members, count);
    for (size_t i = 0; i < count; i++) {
        search->visits[members[i]].order = CLOSED;
        hand_up(search->graph, members[i]);
    }
    search->open.count = first;
}

static void enter(struct search *search, uint32_t id) {
    uint32_t order = ++search->visit_count;
    search->visits[id] = (struct visit){order, order, search->graph->nodes.items[id].first_out};
    vector_push(&search->path, id);
    vector_push(&search->open, id);
}

static void search_from(struct search *search, uint32_t root) {
    for (enter(search, root); search->path.count;) {
        uint32_t id = *vector_last(&search->path);
        struct visit *visit = &search->visits[id];
        if (!visit->next_arc) {
            search->path.count--;
            if (visit->lowest == visit->order)
                close_component(search, id);
            continue;
        }
        /* An arc is looked at again after the search below it. */
        const struct gprof_arc *arc = &search->graph->arcs.items[visit->next_arc];
        const struct visit *callee = &search->visits[arc->callee];
        if (!callee->order) {
            enter(search, arc->callee);
            continue;
        }
        if (callee->order != CLOSED)
            visit->lowest = MIN(visit->lowest, callee->lowest);
        visit->next_arc = arc->next_out;
    }
}

static int compare_totals(const void *left, const void *right, void *context) {
    const struct gprof_node *nodes = context;
    const struct gprof_node *a = &nodes[*(const uint32_t *)left];
    const struct gprof_node *b = &nodes[*(const uint32_t *)right];
    int order = COMPARE(b->self + b->children, a->self + a->children);
    if (!order)
        order = COMPARE(a->name != NULL, b->name != NULL);
    if (!order)
        order = COMPARE(a->number, b->number);
    if (!order)
        order = COMPARE(*a->sort_name == '_', *b->sort_name == '_');
    if (!order)
        order = COMPARE(b->calls, a->calls);
    if (!order)
        order = strcmp(a->sort_name, b->sort_name);
    return order ? order : COMPARE(a, b);
}

void gprof_graph_finish(struct gprof_graph *graph) {
    size_t function_count = graph->nodes.count;
    struct search search = {graph, memory_allocate(function_count, sizeof(struct visit))};
    for (uint32_t id = 1; id < function_count; id++)
        if (!search.visits[id].order)
            search_from(&search, id);
    free(search.visits);
    vector_deinit(&search.path);
    vector_deinit(&search.open);

    struct gprof_node *nodes = graph->nodes.items;
    for (uint32_t id = 1, cycle_count = 0; id < function_count; id++) {
        graph->whole += nodes[id].self;
        if (nodes[id].cycle && nodes[nodes[id].cycle].next_member == id)
            nodes[nodes[id].cycle].number = ++cycle_count;
    }
    for (uint32_t id = 1; id < graph->nodes.count; id++)
        vector_push(&graph->ranking, id);
    if (graph->ranking.count)
        qsort_r(graph->ranking.items, graph->ranking.count, sizeof(uint32_t), compare_totals,
                nodes);
    for (uint32_t i = 0; i < graph->ranking.count; i++)
        nodes[graph->ranking.items[i]].rank = i + 1;
}

void gprof_graph_show_descendants(struct gprof_graph *graph) {
    struct gprof_node *nodes = graph->nodes.items;
    CLEANUP(vector_deinit) u32_vector pending = {0};
    for (uint32_t id = 1; id < graph->nodes.count; id++)
        if (!nodes[id].hidden_in_graph)
            vector_push(&pending, id);
    while (pending.count) {
        const struct gprof_node *node = &nodes[pending.items[--pending.count]];
        if (node->cycle)
            nodes[node->cycle].hidden_in_graph = false;
        GPROF_FOR_EACH_ARC(arc, graph, node->first_out, next_out) {
            if (nodes[arc->callee].hidden_in_graph)
                vector_push(&pending, arc->callee);
            nodes[arc->callee].hidden_in_graph = false;
        }
    }
}
