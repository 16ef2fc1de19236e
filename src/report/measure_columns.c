#include "report/measure_columns.h"

#include "report/definitions.h"

static struct column describe(const struct profile *profile, struct table *table,
                              enum measure_id id, enum measure_side side) {
    const struct measure *measure = &measure_table[id];
    struct column column = {side == SIDE_SELF ? measure_title(profile->result, id)
                                              : measure->total_title,
                            measure->unit == UNIT_TIME ? COLUMN_TIME : COLUMN_AMOUNT,
                            measure->unit == UNIT_BYTES ? COLUMN_IN_BYTES : 0,
                            measure->series == SERIES_SAMPLES ? MATCH_SAMPLED : MATCH_AMOUNT};
    if (!column.title)
        column.title = arena_format(&table->titles, "Total %s", measure_title(profile->result, id));
    if (id == profile->lead)
        return column;
    column.flags |= COLUMN_SPARSE;
    if (measure->whole != id || measure->unit != UNIT_TIME)
        column.flags |= COLUMN_BARE;
    if (measure->unit != UNIT_TIME)
        column.flags |= COLUMN_OPTIONAL;
    return column;
}

/* CPU time gives its bar and its place to the leading measure. */
static void take_lead(struct table *table, struct column *sides, enum measure_side shown) {
    const char *const titles[] = {TITLE_SELF, TITLE_TOTAL};
    for (enum measure_side side = SIDE_SELF; side <= SIDE_TOTAL; side++) {
        struct column *cpu = &table->columns[table_find_column(table, titles[side])];
        sides[side].flags &= ~(unsigned)COLUMN_DETAIL;
        sides[side].flags |= cpu->flags & (COLUMN_BAR | COLUMN_DETAIL);
        cpu->flags = side == shown ? COLUMN_SPARSE | COLUMN_OPTIONAL : COLUMN_DETAIL;
    }
}

struct measure_columns measure_columns_add(struct table *table, const struct profile *profile,
                                           enum measure_side shown) {
    struct measure_columns columns = {measure_list_of(profile->result), table->column_count,
                                      table_find_column(table, TITLE_SELF)};
    for (size_t i = 1; i < columns.measures.count; i++) {
        enum measure_id id = columns.measures.ids[i];
        struct column sides[] = {describe(profile, table, id, SIDE_SELF),
                                 describe(profile, table, id, SIDE_TOTAL)};
        sides[shown == SIDE_SELF ? SIDE_TOTAL : SIDE_SELF].flags |= COLUMN_DETAIL;
        if (id == profile->lead) {
            take_lead(table, sides, shown);
            columns.lead = table->column_count;
        }
        table_add_column(table, sides[SIDE_SELF]);
        table_add_column(table, sides[SIDE_TOTAL]);
    }
    return columns;
}

void measure_columns_finish(const struct measure_columns *columns, struct table *table,
                            const uint64_t *wholes_ns, const struct sorting *sorting) {
    for (size_t index = columns->first; index < table->column_count; index++) {
        table->own_wholes_ns[index] =
            wholes_ns[measure_table[measure_columns_id(columns, index)].whole];
        if (index == sorting->index)
            table->columns[index].flags &= ~(unsigned)(COLUMN_DETAIL | COLUMN_OPTIONAL);
    }
}
