/* A call graph as gprof presents it. Functions that call each other in a circle form a cycle, which
 * takes and hands on time as one function would, so that no time is counted twice. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

/* A function, or a cycle as a whole. Times count samples. */
struct gprof_node {
    const char *name;      /* NULL for a cycle */
    const char *sort_name; /* settles ties */
    const char *file;      /* of a static function, for the index; or NULL */
    double self;
    double children;              /* in its callees, apart from itself and its cycle */
    uint64_t calls;               /* from other functions; into a cycle, from outside it */
    uint64_t inner_calls;         /* from itself; in a cycle, from one member to another */
    uint64_t stray_calls;         /* the part of `calls` whose callers are not known */
    uint32_t cycle;               /* the node of the cycle that it is a member of, or 0 */
    uint32_t number;              /* of a cycle, from 1 */
    uint32_t next_member;         /* a list that starts at a cycle */
    uint32_t first_in, first_out; /* lists of arcs, the latest first */
    uint32_t rank;                /* by total time, from 1 */
    bool hidden_in_flat, hidden_in_graph;
};

struct gprof_arc {
    uint32_t caller, callee;
    uint64_t calls;
    double self, children; /* of the callee, or of its cycle, on behalf of the caller */
    uint32_t next_in, next_out;
};

/* Item 0 of both vectors is unused. */
struct gprof_graph {
    VECTOR(struct gprof_node) nodes;
    VECTOR(struct gprof_arc) arcs;
    u32_vector ranking; /* all nodes, once it is finished */
    double whole;       /* the sum of all self times */
    double rate_hz;
    unsigned bin_size; /* bytes of code that a sample cannot tell apart; 0 if not known */
    bool is_measured;  /* the arcs come with their times; else these follow from the counts */
    struct map arc_ids;
    struct arena arena; /* for names */
};

void gprof_graph_init(struct gprof_graph *graph);
void gprof_graph_deinit(struct gprof_graph *graph);

/* The names must outlive the graph. */
uint32_t gprof_graph_add_function(struct gprof_graph *graph, const char *name,
                                  const char *sort_name);
/* Adds to the arc between the same functions, if there is one. The caller may be 0. */
void gprof_graph_add_arc(struct gprof_graph *graph, struct gprof_arc arc);
/* Finds the cycles, hands the times up to the callers, and ranks the nodes. */
void gprof_graph_finish(struct gprof_graph *graph);

/* Shows in the graph all that a function which is shown calls, directly or not, and its cycle. */
void gprof_graph_show_descendants(struct gprof_graph *graph);

/* The function's cycle, or else the function. */
static inline struct gprof_node *gprof_graph_unit(const struct gprof_graph *graph, uint32_t id) {
    uint32_t cycle = graph->nodes.items[id].cycle;
    return &graph->nodes.items[cycle ? cycle : id];
}

/* Recursion, direct or through a cycle, along which no time is handed on. */
static inline bool gprof_graph_is_inner(const struct gprof_graph *graph,
                                        const struct gprof_arc *arc) {
    return gprof_graph_unit(graph, arc->caller) == gprof_graph_unit(graph, arc->callee);
}

#define GPROF_FOR_EACH_ARC(arc, graph, first, next)                                                \
    for (struct gprof_arc * (arc) = &(graph)->arcs.items[first]; (arc) != (graph)->arcs.items;     \
         (arc) = &(graph)->arcs.items[(arc)->next])
