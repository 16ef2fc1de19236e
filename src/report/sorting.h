/* --sort-asc and --sort-desc. */
#pragma once

#include "report/table.h"

struct sorting {
    const struct column *column;
    size_t index;
    bool ascending;
};

/* Finds the column that the request names, or else takes `usual_title`, descending. */
MUST_USE struct error *sorting_init(struct sorting *sorting, const struct table *table,
                                    const struct report_request *request, const char *usual_title);

/* Negative if `left` comes first. Blanks come last. */
int sorting_compare(const struct sorting *sorting, union cell left, union cell right);

/* The indexes of `cells` in sorted order, which keeps the order of equals. The caller frees them.
 */
NEVER_NULL uint32_t *sorting_order(const struct sorting *sorting, const union cell *cells,
                                   size_t count);
