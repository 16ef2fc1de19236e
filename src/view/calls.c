/* One function between its callers and its callees. */
#include "profile/call_graph.h"
#include "view/functions.h"

static struct call_row function_row(const struct call_graph *graph, uint32_t function) {
    struct call_row row = {function, 0, graph->functions[function].self_ns,
                           graph->functions[function].total_ns};
    amount_table_read(&graph->function_amounts, function, &row.amounts);
    return row;
}

/* 0 if no function has time. */
static uint32_t find_hottest(const struct call_graph *graph, struct row_order by_self) {
    const struct result *result = by_self.calls->profile.result;
    struct call_row hottest = {0};
    for (uint32_t id = 1; id < result->functions.count; id++) {
        struct call_row row = function_row(graph, id);
        if (!result->functions.items[id].marker && row_order_compare(&row, &hottest, &by_self) < 0)
            hottest = row;
    }
    return hottest.function;
}

static void put_neighbours(struct buffer *json, const struct call_graph *graph, uint32_t function,
                           bool callers, struct row_order order) {
    CLEANUP(vector_deinit) VECTOR(struct call_row) rows = {0};
    VECTOR_FOR_EACH (edge, &graph->edges) {
        if ((callers ? edge->callee : edge->caller) != function)
            continue;
        vector_push(&rows, (struct call_row){callers ? edge->caller : edge->callee, 1,
                                             edge->times.self_ns, edge->times.total_ns});
        amount_table_read(&graph->edge_amounts, (size_t)(edge - graph->edges.items),
                          &vector_last(&rows)->amounts);
    }
    if (rows.count)
        qsort_r(rows.items, rows.count, sizeof *rows.items, row_order_compare, &order);
    size_t shown = 0, budget = json->size + QUERY_SIZE_BUDGET / 2;
    json_open(json, callers ? "callers" : "callees", '[');
    for (; shown < rows.count && json->size < budget; shown++) {
        measured_tree_open_node(json, NULL, order.calls, &rows.items[shown]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_put_integer(json, callers ? "more_callers" : "more_callees",
                     (int64_t)(rows.count - shown));
}

struct error *calls_view(struct query *query, struct buffer *json) {
    size_t function = 0;
    enum measure_id measure = MEASURE_CPU;
    TRY(query_count(query, "function", 1, query->result->functions.count - 1, &function));
    TRY(query_measure(query, &measure));
    CLEANUP(measured_tree_deinit) struct measured_tree calls = {0};
    query->selection.loop_mode = LOOP_MODE_FUNCTION_ONLY;
    TRY(measured_tree_init(&calls, query));
    CLEANUP(call_graph_deinit) struct call_graph graph = {0};
    call_graph_init(&graph, &calls.tree);
    if (!function)
        function = find_hottest(&graph, (struct row_order){&calls, measure, .by_self = true});

    json_open(json, NULL, '{');
    measured_tree_put_wholes(json, &calls);
    struct call_row row = function_row(&graph, (uint32_t)function);
    if (function) {
        measured_tree_open_node(json, "function", &calls, &row);
        json_close(json, '}');
    } else {
        json_put_null(json, "function");
    }
    put_neighbours(json, &graph, row.function, true, (struct row_order){&calls, measure});
    put_neighbours(json, &graph, row.function, false, (struct row_order){&calls, measure});
    json_close(json, '}');
    return NULL;
}
