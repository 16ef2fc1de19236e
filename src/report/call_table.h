/* The columns that the reports on calls have in common. */
#pragma once

#include "profile/call_tree.h"
#include "report/measure_columns.h"

enum call_column {
    CALL_COLUMN_STACK,
    CALL_COLUMN_SELF,
    CALL_COLUMN_TOTAL,
    CALL_COLUMN_DEPTH,
    CALL_COLUMN_FULL_NAME,
    CALL_COLUMN_MODULE,
    CALL_COLUMN_COUNT,
};

struct call_table {
    const struct result *result;
    struct table *table;
    size_t first_column;
    enum call_column main_time; /* has the bar, and is the usual order */
    struct measure_columns measures;
    struct sorting sorting;
    const struct profile *profile; /* once it is begun */
};

/* Adds the columns after any that the table has. */
MUST_USE struct error *call_table_init(struct call_table *calls, struct table *table,
                                       const struct profile *profile,
                                       const struct report_request *request,
                                       enum call_column main_time);

/* Builds the tree of the table's measures, and begins the table. Release the tree even if this
 * fails. */
MUST_USE struct error *call_table_begin(struct call_table *calls, struct call_tree *tree,
                                        struct profile *profile);

/* Fills the common columns of a row's `cells`. */
void call_table_fill(const struct call_table *calls, const struct call_row *row, union cell *cells);

/* For qsort_r: orders two `struct call_row` as the `struct call_table` is sorted. */
int call_table_compare(const void *left, const void *right, void *calls);

static inline uint64_t call_table_main_ns(const struct call_table *calls,
                                          const struct call_row *row) {
    return calls->main_time == CALL_COLUMN_SELF ? row->self_ns : row->total_ns;
}
