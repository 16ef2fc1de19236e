/* The table of allocations, which the summary shows too. */
#pragma once

#include "analysis/allocations.h"
#include "report/key_columns.h"

void allocations_add_columns(struct key_columns *columns, struct table *table,
                             const struct key_list *keys);
bool allocations_add_row(const struct key_columns *columns, struct table *table,
                         const struct profile *profile, const struct allocation_group *group);
/* The sums and their errors, as a sentence without its full stop. */
void allocations_describe_sums(const struct allocations *allocations, struct buffer *text);
