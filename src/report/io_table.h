/* The table of input and output, for the report and for the summary. */
#pragma once

#include "analysis/io_totals.h"
#include "report/key_columns.h"
#include "report/row_source.h"

void io_table_add_columns(struct table *table, struct key_columns *columns,
                          const struct key_list *keys);

struct io_rows {
    const struct key_columns *columns;
    const struct profile *profile;
    const struct io_totals *totals;
};
/* `rows` must outlive the source. */
struct row_source io_table_row_source(const struct io_rows *rows);

/* A sentence on the bytes that no wrapper saw, or NULL if there are none. The caller frees it. */
char *io_table_describe_unseen(const struct io_totals *totals);
