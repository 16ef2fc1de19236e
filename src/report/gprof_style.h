/* The flat profile and the call graph in gprof's layout, which other programs read. */
#pragma once

#include "analysis/gprof_graph.h"
#include "report/report.h"

struct gprof_style {
    bool has_flat, has_graph;
    bool is_brief;   /* the columns are not explained */
    bool shows_idle; /* functions with neither time nor calls */
};

/* The graph must be finished. */
void gprof_style_write(const struct gprof_graph *graph, const struct gprof_style *style, FILE *out);

/* `report calls --gprof-style` */
MUST_USE struct error *gprof_style_check(const struct report_request *request);
MUST_USE struct error *gprof_style_report(const struct result *result,
                                          const struct report_request *request, FILE *out);
