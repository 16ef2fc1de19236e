/* The table of input and output, for the report and for the summary. */
#pragma once

#include "analysis/io_totals.h"
#include "report/key_columns.h"

void io_table_add_columns(struct table *table, struct key_columns *columns,
                          const struct key_list *keys);
void io_table_add_row(struct table *table, const struct key_columns *columns,
                      const struct profile *profile, const struct io_group *group);

/* A sentence on the bytes that no wrapper saw, or NULL if there are none. The caller frees it. */
char *io_table_describe_unseen(const struct io_totals *totals);
