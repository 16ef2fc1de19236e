/* The flat profile: functions by their own time. */
#include "report/gprof_style_parts.h"

#include <inttypes.h>
#include <string.h>

struct unit {
    const char *title;
    double per_second;
};

static int compare_self(const void *left, const void *right, void *graph) {
    const struct gprof_node *a = gprof_node_at(graph, left);
    const struct gprof_node *b = gprof_node_at(graph, right);
    int order = COMPARE(b->self, a->self);
    if (!order)
        order = COMPARE(b->calls, a->calls);
    if (!order)
        order = strcmp(a->sort_name, b->sort_name);
    return order ? order : COMPARE(a, b);
}

/* The largest unit in which the slowest call takes at least 1. */
static struct unit choose_unit(const struct gprof_graph *graph, const u32_vector *rows) {
    static const struct unit units[] = {{"Ks/call", 1e-3}, {"s/call", 1},    {"ms/call", 1e3},
                                        {"us/call", 1e6},  {"ns/call", 1e9}, {"ps/call", 1e12}};
    double slowest_s = 0;
    VECTOR_FOR_EACH (id, rows) {
        const struct gprof_node *node = gprof_node_at(graph, id);
        double total_s = (node->self + node->children) / graph->rate_hz;
        if (node->calls)
            slowest_s = MAX(slowest_s, total_s / (double)node->calls);
    }
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (slowest_s * units[i].per_second >= 1)
            return units[i];
    return units[1];
}

void gprof_page_write_flat(struct gprof_page *page) {
    const struct gprof_graph *graph = page->graph;
    CLEANUP(vector_deinit) u32_vector rows = {0};
    VECTOR_FOR_EACH (id, &graph->ranking) {
        const struct gprof_node *node = gprof_node_at(graph, id);
        if (node->name && !node->hidden_in_flat &&
            (node->self > 0 || node->calls || page->style->shows_idle))
            vector_push(&rows, *id);
    }
    gprof_page_sort(page, &rows, compare_self);
    struct unit unit = choose_unit(graph, &rows);

    fprintf(page->out, "Flat profile:\n\nEach sample counts as %g seconds.\n%s", 1 / graph->rate_hz,
            graph->whole > 0 ? "" : " no time accumulated\n\n");
    fprintf(page->out,
            "  %%   cumulative   self              self     total           \n"
            " time   seconds   seconds    calls %8s %8s  name    \n",
            unit.title, unit.title);
    double cumulative = 0;
    VECTOR_FOR_EACH (id, &rows) {
        const struct gprof_node *node = gprof_node_at(graph, id);
        cumulative += node->self;
        fprintf(page->out, "%6.2f %9.2f %8.2f", gprof_page_percent(page, node->self),
                cumulative / graph->rate_hz, node->self / graph->rate_hz);
        if (node->calls) {

            fprintf(page->out, " %8" PRIu64 " %8.2f %8.2f", node->calls,
                    unit.per_second * node->self / graph->rate_hz / (double)node->calls,
                    unit.per_second * (node->self + node->children) / graph->rate_hz /
                        (double)node->calls);
        } else {
            fprintf(page->out, "%27s", "");
        }
        fprintf(page->out, "  %s\n", gprof_page_printable(page, node->name));
    }
}
