/* The parts of report/gprof_style.h's output. */
#pragma once

#include "base/buffer.h"
#include "report/gprof_style.h"

struct gprof_page {
    const struct gprof_graph *graph;
    const struct gprof_style *style;
    FILE *out;
    struct buffer name;
};

/* Valid until the next call. */
const char *gprof_page_printable(struct gprof_page *page, const char *name);

void gprof_page_write_flat(struct gprof_page *page);
void gprof_page_write_entries(struct gprof_page *page);
void gprof_page_write_index(struct gprof_page *page);

/* `compare` gets the addresses of two ids, and the graph. */
void gprof_page_sort(const struct gprof_page *page, u32_vector *ids,
                     int (*compare)(const void *, const void *, void *));

static inline const struct gprof_node *gprof_node_at(const void *graph, const void *id) {
    return &((const struct gprof_graph *)graph)->nodes.items[*(const uint32_t *)id];
}

static inline double gprof_page_percent(const struct gprof_page *page, double time) {
    return page->graph->whole > 0 ? 100 * time / page->graph->whole : 0;
}
