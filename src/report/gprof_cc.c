/* Each function between its callers and its callees. A caller's row has the function's time when
 * called from there, and a callee's row has the callee's time when called from the function. */
#include "profile/call_graph.h"
#include "report/call_table.h"
#include "report/definitions.h"
#include "report/focus.h"

#define USUAL_FUNCTIONS 15
#define USUAL_NEIGHBOURS 6

enum relation {
    RELATION_CALLER,
    RELATION_CALLEE,
    RELATION_SELF,
};

/* For each function, a list of the edges that lead to its callers, or to its callees. */
struct neighbours {
    uint32_t *first; /* by function: an edge's index plus 1, or 0 */
    uint32_t *next;  /* by edge, likewise */
};

struct butterflies {
    struct call_table calls;
    struct call_graph graph;
    struct neighbours neighbours[RELATION_SELF];
    VECTOR(struct call_row) functions, rows;
    size_t neighbour_limit;
};

static void butterflies_deinit(struct butterflies *report) {
    call_graph_deinit(&report->graph);
    for (size_t i = 0; i < COUNT_OF(report->neighbours); i++) {
        free(report->neighbours[i].first);
        free(report->neighbours[i].next);
    }
    vector_deinit(&report->functions);
    vector_deinit(&report->rows);
}

static void index_edges(struct butterflies *report, enum relation relation) {
    struct neighbours *lists = &report->neighbours[relation];
    lists->first = memory_allocate(report->calls.result->functions.count, sizeof(uint32_t));
    lists->next = memory_allocate(report->graph.edges.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < report->graph.edges.count; i++) {
        const struct call_edge *edge = &report->graph.edges.items[i];
        uint32_t *first = &lists->first[relation == RELATION_CALLER ? edge->callee : edge->caller];
        lists->next[i] = *first;
        *first = i + 1;
    }
}

static bool add_row(struct butterflies *report, uint32_t function, enum relation relation,
                    const struct call_row *row) {
    static const char *const words[] = {"caller", "callee", "self"};
    static const char *const phrases[] = {"called by", "    calls", ""};
    struct table *table = report->calls.table;
    union cell cells[TABLE_COLUMN_LIMIT];
    cells[0] = cell_text(report->calls.result->functions.items[function].name);
    cells[1] = cell_text((table->for_people ? phrases : words)[relation]);
    call_table_fill(&report->calls, row, cells);
    return table_add(table, &(struct row){relation == RELATION_SELF ? ROW_STRESSED : ROW_PLAIN,
                                          table->for_people ? 0 : row->depth, cells,
                                          .place.function = row->function});
}

static void add_neighbours(struct butterflies *report, uint32_t function, enum relation relation) {
    const struct neighbours *lists = &report->neighbours[relation];
    report->rows.count = 0;
    for (uint32_t id = lists->first[function]; id; id = lists->next[id - 1]) {
        const struct call_edge *edge = &report->graph.edges.items[id - 1];
        vector_push(&report->rows,
                    (struct call_row){relation == RELATION_CALLER ? edge->caller : edge->callee, 1,
                                      edge->times.self_ns, edge->times.total_ns});
        amount_table_read(&report->graph.edge_amounts, id - 1,
                          &vector_last(&report->rows)->amounts);
    }
    size_t count = report->rows.count;
    if (count)
        qsort_r(report->rows.items, count, sizeof(struct call_row), call_table_compare,
                &report->calls);
    size_t shown = MIN(count, report->neighbour_limit);
    for (size_t i = 0; i < shown; i++)
        add_row(report, function, relation, &report->rows.items[i]);
    if (shown < count)
        table_remark(report->calls.table, 0, "and %zu more %s%s", count - shown,
                     relation == RELATION_CALLER ? "caller" : "callee",
                     report_plural(count - shown));
}

static void add_functions(struct butterflies *report, size_t limit) {
    struct table *table = report->calls.table;
    size_t count = report->functions.count;
    if (count)
        qsort_r(report->functions.items, count, sizeof(struct call_row), call_table_compare,
                &report->calls);
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct call_row *row = &report->functions.items[i];
        if (i)
            table_remark(table, 0, "%s", "");
        add_neighbours(report, row->function, RELATION_CALLER);
        if (!add_row(report, row->function, RELATION_SELF, row))
            return;
        add_neighbours(report, row->function, RELATION_CALLEE);
    }
    if (count > limit)
        table_note(table,
                   "%zu more function%s; --limit N shows more, and --source-object function=NAME "
                   "one in full.",
                   count - limit, report_plural(count - limit));
}

struct error *gprof_cc_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    CLEANUP(butterflies_deinit) struct butterflies report = {.neighbour_limit = REPORT_ALL_ROWS};
    table_add_column(table, (struct column){"Function", COLUMN_FUNCTION, COLUMN_DETAIL});
    table_add_column(table, (struct column){"Relation", COLUMN_TEXT});
    TRY(call_table_init(&report.calls, table, profile, request, CALL_COLUMN_TOTAL));
    struct focus focus = {0};
    if (request->source_object)
        TRY(focus_find(&focus, profile, request, table));
    else if (table->for_people && request->limit != REPORT_ALL_ROWS)
        report.neighbour_limit = USUAL_NEIGHBOURS;
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(call_table_begin(&report.calls, &tree, profile));
    call_graph_init(&report.graph, &tree);
    index_edges(&report, RELATION_CALLER);
    index_edges(&report, RELATION_CALLEE);
    for (uint32_t function = 0; function < tree.function_count; function++) {
        struct amounts times = report.graph.functions[function];
        if (!times.total_ns || (request->source_object && function != focus.function))
            continue;
        vector_push(&report.functions,
                    (struct call_row){function, 0, times.self_ns, times.total_ns});
        amount_table_read(&report.graph.function_amounts, function,
                          &vector_last(&report.functions)->amounts);
    }
    add_functions(&report, report_limit(request, USUAL_FUNCTIONS));
    return NULL;
}
