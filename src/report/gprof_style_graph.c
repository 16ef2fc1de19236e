/* The call graph: an entry for each function and cycle, and their index. */
#include "report/gprof_style_parts.h"

#include <inttypes.h>
#include <string.h>

enum {
    INDEX_COLUMNS = 3,
    INDEX_COLUMN_WIDTH = 28,
    LABEL_WIDTH = 6,
};

struct label {
    char text[16];
};

/* Round brackets tell that the entry is left out. */
static struct label label_of(const struct gprof_node *node) {
    struct label label;
    snprintf(label.text, sizeof label.text,
             node->hidden_in_graph ? "(%" PRIu32 ")" : "[%" PRIu32 "]", node->rank);
    return label;
}

static void end_with_name(struct gprof_page *page, const struct gprof_node *node) {
    if (node->name)
        fputs(gprof_page_printable(page, node->name), page->out);
    else
        fprintf(page->out, "<cycle %" PRIu32 " as a whole>", node->number);
    if (node->cycle)
        fprintf(page->out, " <cycle %" PRIu32 ">", page->graph->nodes.items[node->cycle].number);
    fprintf(page->out, " %s\n", label_of(node).text);
}

static void write_times(struct gprof_page *page, double self, double children) {
    double rate_hz = page->graph->rate_hz;
    fprintf(page->out, " %7.2f %7.2f", self / rate_hz, children / rate_hz);
}

static void write_calls(struct gprof_page *page, const struct gprof_node *node, bool may_be_blank) {
    if (node->inner_calls)
        fprintf(page->out, " %7" PRIu64 "+%-7" PRIu64 " ", node->calls, node->inner_calls);
    else if (node->calls || !may_be_blank)
        fprintf(page->out, " %7" PRIu64 "%9s", node->calls, "");
    else
        fprintf(page->out, "%17s", "");
}

static void write_primary(struct gprof_page *page, const struct gprof_node *node) {
    fprintf(page->out, "%-*s %5.1f", LABEL_WIDTH, label_of(node).text,
            gprof_page_percent(page, node->self + node->children));
    write_times(page, node->self, node->children);
    write_calls(page, node, true);
    end_with_name(page, node);
}

/* From the lightest: direct recursion, calls within a cycle, and then the others by their time. */
static int compare_weights(const struct gprof_graph *graph, uint32_t left, uint32_t right) {
    const struct gprof_arc *a = &graph->arcs.items[left];
    const struct gprof_arc *b = &graph->arcs.items[right];
    bool a_inner = gprof_graph_is_inner(graph, a);
    int order = COMPARE(a->caller != a->callee, b->caller != b->callee);
    if (!order)
        order = COMPARE(gprof_graph_is_inner(graph, b), a_inner);
    if (!order && !a_inner)
        order = COMPARE(a->self + a->children, b->self + b->children);
    return order ? order : COMPARE(a->calls, b->calls);
}

static int compare_callers(const void *left, const void *right, void *graph) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = compare_weights(graph, a, b);
    return order ? order : COMPARE(a, b);
}

static int compare_callees(const void *left, const void *right, void *graph) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = compare_weights(graph, b, a);
    return order ? order : COMPARE(a, b);
}

static void write_arc(struct gprof_page *page, const struct gprof_arc *arc, uint32_t named) {
    const struct gprof_graph *graph = page->graph;
    if (gprof_graph_is_inner(graph, arc)) {
        fprintf(page->out, "%28s %7" PRIu64 "%13s", "", arc->calls, "");
    } else {
        fprintf(page->out, "%12s", "");
        write_times(page, arc->self, arc->children);
        fprintf(page->out, " %7" PRIu64 "/%-7" PRIu64 "     ", arc->calls,
                gprof_graph_unit(graph, arc->callee)->calls);
    }
    end_with_name(page, &graph->nodes.items[named]);
}

/* The heaviest caller and callee stand next to the function. */
static void write_function(struct gprof_page *page, const struct gprof_node *node) {
    const struct gprof_arc *arcs = page->graph->arcs.items;
    CLEANUP(vector_deinit) u32_vector ids = {0};
    for (uint32_t id = node->first_in; id; id = arcs[id].next_in)
        vector_push(&ids, id);
    gprof_page_sort(page, &ids, compare_callers);
    if (!ids.count || node->stray_calls)
        fprintf(page->out, "%49s<spontaneous>\n", "");
    VECTOR_FOR_EACH (id, &ids)
        write_arc(page, &arcs[*id], arcs[*id].caller);

    write_primary(page, node);

    ids.count = 0;
    for (uint32_t id = node->first_out; id; id = arcs[id].next_out)
        vector_push(&ids, id);
    gprof_page_sort(page, &ids, compare_callees);
    VECTOR_FOR_EACH (id, &ids)
        write_arc(page, &arcs[*id], arcs[*id].callee);
}

static int compare_members(const void *left, const void *right, void *graph) {
    const struct gprof_node *a = gprof_node_at(graph, left);
    const struct gprof_node *b = gprof_node_at(graph, right);
    int order = COMPARE(b->self + b->children, a->self + a->children);
    if (!order)
        order = COMPARE(b->calls + b->inner_calls, a->calls + a->inner_calls);
    return order ? order : COMPARE(a->rank, b->rank);
}

static void write_cycle(struct gprof_page *page, const struct gprof_node *cycle) {
    const struct gprof_node *nodes = page->graph->nodes.items;
    write_primary(page, cycle);
    CLEANUP(vector_deinit) u32_vector members = {0};
    for (uint32_t id = cycle->next_member; id; id = nodes[id].next_member)
        vector_push(&members, id);
    gprof_page_sort(page, &members, compare_members);
    VECTOR_FOR_EACH (id, &members) {
        fprintf(page->out, "%12s", "");
        write_times(page, nodes[*id].self, nodes[*id].children);
        write_calls(page, &nodes[*id], false);
        fputs("    ", page->out);
        end_with_name(page, &nodes[*id]);
    }
}

void gprof_page_write_entries(struct gprof_page *page) {
    const struct gprof_graph *graph = page->graph;
    fputs("\ngranularity: each sample hit ", page->out);
    if (graph->bin_size)
        fprintf(page->out, "covers %u byte(s)", graph->bin_size);
    else
        fputs("covers 1 instruction", page->out);
    if (graph->whole > 0)
        fprintf(page->out, " for %.2f%% of %.2f seconds", 100 / graph->whole,
                graph->whole / graph->rate_hz);
    else
        fputs(" no time propagated", page->out);
    fputs("\n\nindex % time    self  children    called     name\n", page->out);

    VECTOR_FOR_EACH (id, &graph->ranking) {
        const struct gprof_node *node = gprof_node_at(graph, id);
        bool is_idle = !node->calls && !node->inner_calls && node->self + node->children <= 0;
        if (node->hidden_in_graph || (is_idle && !page->style->shows_idle))
            continue;
        (node->name ? write_function : write_cycle)(page, node);
        fputs("-----------------------------------------------\n", page->out);
    }
}

static int compare_names(const void *left, const void *right, void *graph) {
    const struct gprof_node *a = gprof_node_at(graph, left);
    const struct gprof_node *b = gprof_node_at(graph, right);
    int order = COMPARE(a->number, b->number);
    if (!order)
        order = strcmp(a->sort_name, b->sort_name);
    return order ? order : COMPARE(a, b);
}

void gprof_page_write_index(struct gprof_page *page) {
    CLEANUP(vector_deinit) u32_vector ids = {0};
    VECTOR_FOR_EACH (id, &page->graph->ranking) {
        const struct gprof_node *node = gprof_node_at(page->graph, id);
        if (!node->name || node->calls || node->self > 0 || page->style->shows_idle)
            vector_push(&ids, *id);
    }
    gprof_page_sort(page, &ids, compare_names);
    fputs("Index by function name\n\n", page->out);
    size_t row_count = (ids.count + INDEX_COLUMNS - 1) / INDEX_COLUMNS;
    for (size_t row = 0; row < row_count; row++) {
        int written = 0;
        for (size_t i = row; i < ids.count; i += row_count) {
            const struct gprof_node *node = gprof_node_at(page->graph, &ids.items[i]);
            int label_end = (int)(i / row_count) * INDEX_COLUMN_WIDTH + LABEL_WIDTH;
            written +=
                fprintf(page->out, " %*s ", MAX(label_end - written - 1, 0), label_of(node).text);
            written += node->name ? fprintf(page->out, "%s", gprof_page_printable(page, node->name))
                                  : fprintf(page->out, "<cycle %" PRIu32 ">", node->number);
            if (node->file)
                written += fprintf(page->out, " (%s)", gprof_page_printable(page, node->file));
        }
        fputc('\n', page->out);
    }
}
