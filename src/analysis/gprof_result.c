#include "analysis/gprof_result.h"

#include "analysis/call_counts.h"
#include "base/clock.h"

static uint32_t node_of(struct gprof_graph *graph, const struct result *result, uint32_t *nodes,
                        uint32_t function) {
    if (function && !nodes[function]) {
        const char *name = profile_full_name(&result->functions.items[function]);
        nodes[function] = gprof_graph_add_function(graph, name, name);
    }
    return nodes[function];
}

static void add_counts(struct gprof_graph *graph, const struct result *result,
                       const struct call_counts *counts) {
    double period_ns = (double)result_number(result, FACT_INTERVAL_NS);
    period_ns = period_ns ? period_ns : NS_PER_MS;
    graph->rate_hz = NS_PER_S / period_ns;
    AUTO_FREE uint32_t *nodes = memory_allocate(result->functions.count, sizeof *nodes);
    for (uint32_t function = 1; function < result->functions.count; function++) {
        uint64_t self_ns = counts->functions[function].times.self_ns;
        uint32_t node = self_ns ? node_of(graph, result, nodes, function) : 0;
        graph->nodes.items[node].self = (double)self_ns / period_ns;
    }
    VECTOR_FOR_EACH (arc, &counts->arcs) {
        uint32_t caller = node_of(graph, result, nodes, arc->caller);
        uint32_t callee = node_of(graph, result, nodes, arc->callee);
        double self = (double)arc->times.self_ns / period_ns;
        double total = (double)MAX(arc->times.total_ns, arc->times.self_ns) / period_ns;
        gprof_graph_add_arc(graph,
                            (struct gprof_arc){caller, callee, arc->calls, self, total - self});
    }
}

struct error *gprof_result_fill(struct gprof_graph *graph, const struct result *result,
                                const struct selection *selection) {
    graph->bin_size = (unsigned)result_number(result, FACT_BIN_SIZE);
    graph->is_measured = !result_number(result, FACT_LACKS_STACKS);
    /* Time is handed up along counted arcs, and an inlined call has none. */
    struct selection chosen = *selection;
    chosen.fold_inlined |= !graph->is_measured;

    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &chosen));
    CLEANUP(call_counts_deinit) struct call_counts counts = {0};
    TRY(call_counts_init(&counts, &profile));
    add_counts(graph, result, &counts);
    gprof_graph_finish(graph);
    return NULL;
}
