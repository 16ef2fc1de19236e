/* The calls and times of a result, as gprof's graph. */
#pragma once

#include "analysis/gprof_graph.h"
#include "profile/selection.h"

/* Fills and finishes an empty graph, which the result must outlive. */
MUST_USE struct error *gprof_result_fill(struct gprof_graph *graph, const struct result *result,
                                         const struct selection *selection);
