#include "report/measure_columns.h"

struct measure_columns measure_columns_add(struct table *table, struct measure_list measures,
                                           enum measure_side shown) {
    struct measure_columns columns = {measures, table->column_count};
    for (size_t i = 1; i < measures.count; i++) {
        const struct measure *measure = &measure_table[measures.ids[i]];
        unsigned flags = COLUMN_SPARSE | (measure->whole == measures.ids[i] ? 0 : COLUMN_BARE);
        enum column_match match = measure->series == SERIES_SAMPLES ? MATCH_SAMPLED : MATCH_AMOUNT;
        table_add_column(table,
                         (struct column){measure->self_title, COLUMN_TIME,
                                         flags | (shown == SIDE_SELF ? 0 : COLUMN_DETAIL), match});
        table_add_column(table,
                         (struct column){measure->total_title, COLUMN_TIME,
                                         flags | (shown == SIDE_TOTAL ? 0 : COLUMN_DETAIL), match});
    }
    return columns;
}

void measure_columns_finish(const struct measure_columns *columns, struct table *table,
                            const uint64_t *wholes_ns, const struct sorting *sorting) {
    for (size_t index = columns->first; index < table->column_count; index++) {
        table->own_wholes_ns[index] =
            wholes_ns[measure_table[measure_columns_id(columns, index)].whole];
        if (index == sorting->index)
            table->columns[index].flags &= ~(unsigned)COLUMN_DETAIL;
    }
}
