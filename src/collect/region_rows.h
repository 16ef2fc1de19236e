/* Writes SERIES_REGIONS. Short stays in a region are summed, which keeps the totals exact. */
#pragma once

#include "collect/annotations.h"

/* Zeroed, it holds nothing. */
struct region_rows {
    VECTOR(struct sample) sums; /* of one thread */
};

/* The row's time is one of collect/, and its stack one of the stack table. */
void region_rows_add(struct region_rows *rows, struct annotations *annotations, struct sample row,
                     uint64_t duration_ns);
void region_rows_flush(struct region_rows *rows, struct annotations *annotations);
