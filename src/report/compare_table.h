/* A comparison as a table. */
#pragma once

#include "report/compare_rows.h"

/* The rows come by their change, the greatest first, unless the request sorts them. A tree is cut
 * to the branches that lead to the greatest changes. With `in_order`, rows keep the report's order,
 * and those that are blank in both results are left out. */
MUST_USE struct error *compare_table_fill(const struct comparison *comparison,
                                          const struct report_request *request, bool in_order,
                                          struct table *table);

/* The ids of all rows but 0, by their change in the leading amount. The caller frees them. */
NEVER_NULL uint32_t *compare_table_rank(const struct comparison *comparison);

/* Such as "from 1.000s to 1.250s". */
void compare_table_describe_sides(struct buffer *out, const struct column *column,
                                  const struct compared_cell *cell);
