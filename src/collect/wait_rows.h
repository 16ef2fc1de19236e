/* One thread's rows of SERIES_WAITS. Short waits that are alike and close in time become one row,
 * so a hot lock costs little room, and its totals stay exact. A zeroed one is empty. */
#pragma once

#include "collect/annotations.h"

#define WAIT_ROWS_PENDING_LIMIT 16

struct wait_rows {
    /* Times are those of collect/, and stacks are ids in the stack table. */
    struct sample pending[WAIT_ROWS_PENDING_LIMIT];
    size_t count;
};

void wait_rows_add(struct wait_rows *rows, struct annotations *annotations,
                   const struct sample *row, uint64_t duration_ns);
void wait_rows_flush(struct wait_rows *rows, struct annotations *annotations);

/* Writes such a row at once, to any series. */
void wait_rows_write(struct annotations *annotations, enum series series, struct sample row,
                     uint64_t duration_ns);
