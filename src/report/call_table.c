#include "report/call_table.h"

#include "profile/loop_frames.h"
#include "report/definitions.h"

struct error *call_table_init(struct call_table *calls, struct table *table,
                              const struct profile *profile, const struct report_request *request,
                              enum call_column main_time) {
    static const struct column columns[CALL_COLUMN_COUNT] = {
        [CALL_COLUMN_STACK] = {"Function Stack", COLUMN_FUNCTION, COLUMN_TREE, MATCH_PLACE},
        [CALL_COLUMN_SELF] = {TITLE_SELF, COLUMN_TIME, 0, MATCH_SAMPLED},
        [CALL_COLUMN_TOTAL] = {TITLE_TOTAL, COLUMN_TIME, 0, MATCH_SAMPLED_TOTAL},
        [CALL_COLUMN_DEPTH] = {"Depth", COLUMN_INTEGER, COLUMN_DETAIL},
        [CALL_COLUMN_FULL_NAME] = {"Function (Full)", COLUMN_FUNCTION, COLUMN_DETAIL, MATCH_PLACE},
        [CALL_COLUMN_MODULE] = {"Module", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_MODULE},
    };
    *calls = (struct call_table){profile->result, table, table->column_count, main_time};
    for (size_t i = 0; i < CALL_COLUMN_COUNT; i++)
        table_add_column(table, columns[i]);
    table->columns[calls->first_column + main_time].flags |= COLUMN_BAR;
    enum measure_side side = main_time == CALL_COLUMN_SELF ? SIDE_SELF : SIDE_TOTAL;
    calls->measures = measure_columns_add(table, profile, side);
    return sorting_init(&calls->sorting, table, request,
                        table->columns[calls->measures.lead + side].title);
}

struct error *call_table_begin(struct call_table *calls, struct call_tree *tree,
                               struct profile *profile) {
    calls->profile = profile;
    TRY(call_tree_init_measures(tree, profile, &calls->measures.measures));
    measure_columns_finish(&calls->measures, calls->table, tree->wholes_ns, &calls->sorting);
    report_begin_measures(calls->table, profile, tree->wholes_ns);
    return NULL;
}

static union cell read_cell(const struct call_table *calls, const struct call_row *row,
                            size_t column) {
    const struct result_function *function = loop_frames_describe(calls->profile, row->function);
    const struct measure_columns *measures = &calls->measures;
    size_t index = calls->first_column + column;
    if (index >= measures->first)
        return measure_columns_cell(measures, index,
                                    row->amounts.of[measure_columns_id(measures, index)]);
    bool alone = measures->measures.count == 1;
    switch (column) {
    case CALL_COLUMN_SELF:
        return cell_number(alone ? row->self_ns : row->amounts.of[MEASURE_CPU].self_ns);
    case CALL_COLUMN_TOTAL:
        return cell_number(alone ? row->total_ns : row->amounts.of[MEASURE_CPU].total_ns);
    case CALL_COLUMN_DEPTH:
        return cell_number(row->depth);
    case CALL_COLUMN_FULL_NAME:
        return cell_text(profile_full_name(function));
    case CALL_COLUMN_MODULE:
        return cell_text(calls->result->modules.items[function->module].name);
    default:
        return cell_text(row->function ? function->name : CALL_ROW_UNFOLLOWED);
    }
}

void call_table_fill(const struct call_table *calls, const struct call_row *row,
                     union cell *cells) {
    for (size_t column = 0; calls->first_column + column < calls->table->column_count; column++)
        cells[calls->first_column + column] = read_cell(calls, row, column);
}

int call_table_compare(const void *left, const void *right, void *calls) {
    const struct call_table *table = calls;
    const struct call_row *first = left;
    const struct call_row *second = right;
    size_t column = table->sorting.index - table->first_column;
    int order = sorting_compare(&table->sorting, read_cell(table, first, column),
                                read_cell(table, second, column));
    if (!order)
        order = COMPARE(call_table_main_ns(table, second), call_table_main_ns(table, first));
    return order ? order : COMPARE(first->function, second->function);
}
