/* The table of allocations, which the summary shows too. */
#pragma once

#include "analysis/allocations.h"
#include "report/key_columns.h"
#include "report/row_source.h"

void allocations_add_columns(struct key_columns *columns, struct table *table,
                             const struct key_list *keys);

struct allocation_rows {
    const struct key_columns *columns;
    const struct profile *profile;
    const struct allocations *allocations;
};
/* `rows` must outlive the source. */
struct row_source allocations_row_source(const struct allocation_rows *rows,
                                         const struct table *table);

/* The sums and their errors, as a sentence without its full stop. */
void allocations_describe_sums(const struct allocations *allocations, struct buffer *text);
