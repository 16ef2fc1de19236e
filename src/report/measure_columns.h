/* The columns of the measures other than CPU time, which follow a table's other columns. Each
 * measure has two: self, and total. */
#pragma once

#include "profile/profile.h"
#include "report/sorting.h"

struct measure_columns {
    struct measure_list measures;
    size_t first; /* in the table */
    size_t lead;  /* likewise: the leading measure's self, which its total follows */
};

enum measure_side {
    SIDE_SELF,
    SIDE_TOTAL
};

/* Programs get all columns, and people those of one side. The table has those of CPU time already.
 */
struct measure_columns measure_columns_add(struct table *table, const struct profile *profile,
                                           enum measure_side shown);

/* Sets what is 100% in each column, and shows the one that the table is sorted by. */
void measure_columns_finish(const struct measure_columns *columns, struct table *table,
                            const uint64_t *wholes_ns, const struct sorting *sorting);

static inline enum measure_id measure_columns_id(const struct measure_columns *columns,
                                                 size_t index) {
    return columns->measures.ids[1 + (index - columns->first) / 2];
}

/* The cell of the table's column `index`, from the amounts of its measure. */
static inline union cell measure_columns_cell(const struct measure_columns *columns, size_t index,
                                              struct amounts amounts) {
    return cell_number((index - columns->first) % 2 == SIDE_SELF ? amounts.self_ns
                                                                 : amounts.total_ns);
}
