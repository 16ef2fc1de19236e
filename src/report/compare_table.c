#include "report/compare_table.h"

#include "report/definitions.h"
#include "report/sorting.h"
#include "report/text_layout.h"

#include <math.h>
#include <string.h>

#define USUAL_ROWS 30
#define USUAL_TREE_ROWS 60

/* What a column of the table says of a compared column. */
enum aspect {
    ASPECT_FIRST,
    ASPECT_SECOND,
    ASPECT_DIFFERENCE,
    ASPECT_CHANGE,
    ASPECT_KEY,
    ASPECT_DEPTH,
};

struct layout {
    const struct comparison *comparison;
    struct table *table;
    struct {
        size_t column;
        enum aspect aspect;
    } sources[TABLE_COLUMN_LIMIT];
    struct buffer words[TABLE_COLUMN_LIMIT];
};

static void layout_deinit(struct layout *layout) {
    for (size_t i = 0; i < TABLE_COLUMN_LIMIT; i++)
        buffer_deinit(&layout->words[i]);
}

static bool is_empty(const struct compared_cell *cell) {
    return !cell->sides[0].number && !cell->sides[1].number;
}

/* Such as "12.5% more", "within noise" or "new". */
static void describe_change(struct buffer *out, const struct compared_cell *cell) {
    double growth = (double)compared_growth(cell);
    if (compared_is_blank(cell) || is_empty(cell))
        return;
    if (!compared_differs(cell, COMPARE_NOISE_DEVIATIONS))
        buffer_append_text(out, cell->variance > 0 ? "within noise" : "same");
    else if (!cell->sides[0].number || !cell->sides[1].number)
        buffer_append_text(out, growth > 0 ? "new" : "gone");
    else
        buffer_format(out, "%.1f%% %s", 100 * fabs(growth) / (double)cell->sides[0].number,
                      growth > 0 ? "more" : "less");
}

void compare_table_describe_sides(struct buffer *out, const struct column *column,
                                  const struct compared_cell *cell) {
    for (size_t side = 0; side < 2; side++) {
        char text[32];
        text_format_number(text, sizeof text, column, cell->sides[side].number);
        buffer_format(out, "%s %s", side ? " to" : "from", *text ? text : "0");
    }
}

static void add_column(struct layout *layout, struct column column, size_t index,
                       enum aspect aspect) {
    struct table *table = layout->table;
    if (table->column_count == TABLE_COLUMN_LIMIT)
        return;
    layout->sources[table->column_count].column = index;
    layout->sources[table->column_count].aspect = aspect;
    table_add_column(table, column);
}

/* Text has no room for a pair of columns of words, and says under a row where they differ. */
static bool is_remarked(const struct layout *layout, const struct column *column) {
    return layout->table->for_people && column->match == MATCH_TRAIT && !column_is_number(column);
}

/* People get the figures of the leading amount, and only the change of the others. */
static void add_aspect(struct layout *layout, size_t index, enum aspect aspect) {
    static const char *const prefixes[] = {"Result 1", "Result 2", "Difference", "Change"};
    const struct column *source = &layout->comparison->columns[index];
    struct column column = {
        arena_format(&layout->table->titles, "%s:%s", prefixes[aspect], source->title),
        aspect == ASPECT_CHANGE ? COLUMN_TEXT : source->type, COLUMN_BARE};
    if (aspect != ASPECT_CHANGE)
        column.flags |= source->flags & COLUMN_IN_BYTES;
    if (aspect == ASPECT_DIFFERENCE)
        column.flags |= COLUMN_SIGNED;
    if (index == layout->comparison->lead)
        column.flags |= COLUMN_EARLY | COLUMN_VITAL;
    else if (aspect == ASPECT_CHANGE ||
             (source->match == MATCH_TRAIT && !is_remarked(layout, source)))
        column.flags |= COLUMN_OPTIONAL | COLUMN_SPARSE | (source->flags & COLUMN_DETAIL);
    else
        column.flags |= COLUMN_DETAIL;
    add_column(layout, column, index, aspect);
}

static void add_aspects(struct layout *layout, size_t index) {
    const struct column *column = &layout->comparison->columns[index];
    enum aspect last = column_is_amount(column) ? ASPECT_CHANGE : ASPECT_SECOND;
    for (enum aspect aspect = ASPECT_FIRST; aspect <= last; aspect++)
        add_aspect(layout, index, aspect);
}

static void add_columns(struct layout *layout) {
    const struct comparison *comparison = layout->comparison;
    for (size_t i = 0; i < comparison->column_count; i++) {
        struct column column = comparison->columns[i];
        if (!column_is_key(&column) || !comparison->is_shared[i])
            continue;
        column.title = arena_copy_string(&layout->table->titles, column.title);
        if (!comparison->is_tree)
            column.flags &= ~(unsigned)COLUMN_TREE;
        add_column(layout, column, i, ASPECT_KEY);
    }
    if (comparison->is_tree)
        add_column(layout, (struct column){"Depth", COLUMN_INTEGER, COLUMN_DETAIL}, 0,
                   ASPECT_DEPTH);
    add_aspects(layout, comparison->lead);
    for (size_t i = 0; i < comparison->column_count; i++)
        if (i != comparison->lead && !column_is_key(&comparison->columns[i]) &&
            comparison->is_shared[i])
            add_aspects(layout, i);
}

/* Words last until the column is read again. */
static union cell read_cell(struct layout *layout, uint32_t row, size_t index) {
    const struct compared_cell *cell =
        comparison_cell(layout->comparison, row, layout->sources[index].column);
    switch (layout->sources[index].aspect) {
    case ASPECT_FIRST:
        return cell->sides[0];
    case ASPECT_DIFFERENCE:
        return compared_is_blank(cell) ? cell_number(CELL_BLANK)
                                       : cell_signed(-compared_growth(cell));
    case ASPECT_CHANGE:
        layout->words[index].size = 0;
        describe_change(&layout->words[index], cell);
        return cell_text(buffer_text(&layout->words[index]));
    case ASPECT_DEPTH:
        return cell_number(layout->comparison->rows.items[row].depth);
    default:
        return cell->sides[1];
    }
}

/* Such as the calls of a function that is too short to be sampled. */
static bool has_exact_change(const struct comparison *comparison, uint32_t row) {
    for (size_t i = 0; i < comparison->column_count; i++) {
        const struct compared_cell *cell = comparison_cell(comparison, row, i);
        if (comparison->columns[i].match == MATCH_AMOUNT && comparison->is_shared[i] &&
            !compared_is_blank(cell) && compared_growth(cell))
            return true;
    }
    return false;
}

static bool tells_nothing(const struct comparison *comparison, uint32_t row) {
    return is_empty(comparison_cell(comparison, row, comparison->lead)) &&
           !has_exact_change(comparison, row);
}

static int compare_changes(const void *left, const void *right, void *context) {
    const struct comparison *comparison = context;
    uint32_t first_id = *(const uint32_t *)left, second_id = *(const uint32_t *)right;
    const struct compared_cell *first = comparison_cell(comparison, first_id, comparison->lead);
    const struct compared_cell *second = comparison_cell(comparison, second_id, comparison->lead);
    int order = COMPARE(compared_differs(second, COMPARE_NOISE_DEVIATIONS),
                        compared_differs(first, COMPARE_NOISE_DEVIATIONS));
    if (!order)
        order = COMPARE(llabs(compared_growth(second)), llabs(compared_growth(first)));
    if (!order)
        order = COMPARE(tells_nothing(comparison, first_id), tells_nothing(comparison, second_id));
    return order ? order : COMPARE(first_id, second_id);
}

static uint32_t *list_rows(const struct comparison *comparison) {
    uint32_t *order = memory_allocate(comparison->rows.count, sizeof *order);
    for (uint32_t id = 1; id < comparison->rows.count; id++)
        order[id - 1] = id;
    return order;
}

uint32_t *compare_table_rank(const struct comparison *comparison) {
    uint32_t *order = list_rows(comparison);
    qsort_r(order, comparison->rows.count - 1, sizeof *order, compare_changes, (void *)comparison);
    return order;
}

/* As the ranking, with each row's callers brought in just before it. */
static uint32_t *rank_branches(const struct comparison *comparison) {
    AUTO_FREE uint32_t *ranking = compare_table_rank(comparison);
    AUTO_FREE bool *is_placed = memory_allocate(comparison->rows.count, sizeof(bool));
    uint32_t *order = memory_allocate(comparison->rows.count, sizeof *order);
    CLEANUP(vector_deinit) u32_vector chain = {0};
    is_placed[0] = true;
    for (size_t i = 0, count = 0; i + 1 < comparison->rows.count; i++) {
        for (uint32_t id = ranking[i]; !is_placed[id]; id = comparison->rows.items[id].parent) {
            is_placed[id] = true;
            vector_push(&chain, id);
        }
        while (chain.count)
            order[count++] = chain.items[--chain.count];
    }
    return order;
}

/* A change sorts as the ratio of its amounts, and noise as no change. */
static union cell read_ratio(const struct compared_cell *cell) {
    if (compared_is_blank(cell))
        return cell_number(CELL_BLANK);
    if (!compared_differs(cell, COMPARE_NOISE_DEVIATIONS))
        return cell_number(real_to_bits(1));
    double first = (double)cell->sides[0].number;
    return cell_number(real_to_bits(first > 0 ? (double)cell->sides[1].number / first : INFINITY));
}

static void sort_rows(struct layout *layout, struct sorting sorting, uint32_t *ids, size_t count) {
    static const struct column ratio = {.type = COLUMN_REAL};
    bool by_change = layout->sources[sorting.index].aspect == ASPECT_CHANGE;
    size_t column = layout->sources[sorting.index].column;
    AUTO_FREE union cell *cells = memory_allocate(count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = by_change ? read_ratio(comparison_cell(layout->comparison, ids[i], column))
                             : read_cell(layout, ids[i], sorting.index);
    sorting.column = by_change ? &ratio : sorting.column;
    AUTO_FREE uint32_t *order = sorting_order(&sorting, cells, count);
    for (size_t i = 0; i < count; i++)
        order[i] = ids[order[i]];
    memcpy(ids, order, count * sizeof *ids);
}

static void add_remarks(struct layout *layout, uint32_t id) {
    const struct comparison *comparison = layout->comparison;
    const struct compared_row *row = &comparison->rows.items[id];
    for (size_t i = 0; row->is_in[0] && row->is_in[1] && i < comparison->column_count; i++) {
        const union cell *sides = comparison_cell(comparison, id, i)->sides;
        if (is_remarked(layout, &comparison->columns[i]) &&
            strcmp(sides[0].text, sides[1].text) != 0)
            table_remark(layout->table, row->depth, "%s was %s, and is %s",
                         comparison->columns[i].title, *sides[0].text ? sides[0].text : "none",
                         *sides[1].text ? sides[1].text : "none");
    }
}

static void add_rows(struct layout *layout, const uint32_t *ids, size_t count, bool hides_blanks) {
    const struct comparison *comparison = layout->comparison;
    AUTO_FREE struct tree_links *links = memory_allocate(comparison->rows.count, sizeof *links);
    while (count--)
        tree_attach(links, ids[count], comparison->rows.items[ids[count]].parent);
    for (struct tree_step step = {0}; tree_advance(links, &step);) {
        const struct compared_cell *lead = comparison_cell(comparison, step.node, comparison->lead);
        if (step.leaving || (hides_blanks && lead->sides[0].number == CELL_BLANK &&
                             lead->sides[1].number == CELL_BLANK))
            continue;
        union cell cells[TABLE_COLUMN_LIMIT];
        for (size_t i = 0; i < layout->table->column_count; i++)
            cells[i] = read_cell(layout, step.node, i);
        struct row row = {compared_differs(lead, COMPARE_NOISE_DEVIATIONS) ? ROW_STRESSED
                                                                           : ROW_PLAIN,
                          comparison->rows.items[step.node].depth, cells};
        if (!table_add(layout->table, &row))
            return;
        add_remarks(layout, step.node);
    }
}

static void note_sum(const struct comparison *comparison, struct table *table) {
    const struct compared_cell *sum = comparison_cell(comparison, 0, comparison->lead);
    const struct column *lead = &comparison->columns[comparison->lead];
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (is_empty(sum))
        return;
    compare_table_describe_sides(&text, lead, sum);
    buffer_append_text(&text, ": ");
    describe_change(&text, sum);
    table_note(table, "In all, %s went %s. A difference is result 1 minus result 2.", lead->title,
               buffer_text(&text));
}

static void note_matching(const struct comparison *comparison, struct table *table) {
    const struct renaming *modules = &comparison->names.modules;
    for (size_t i = 0; i < modules->later.count; i++)
        table_note(table, "Result 1's module '%s' counts as '%s', which has its functions.",
                   modules->earlier.strings.items[i], modules->later.items[i]);
    for (size_t i = 0; i < comparison->column_count; i++)
        if (comparison->columns[i].type == COLUMN_ADDRESS)
            table_note(table, "Addresses mean the same only in results of one build.");
    VECTOR_FOR_EACH (warning, &comparison->warnings.strings)
        table_warn(table, "%s", *warning);
}

struct error *compare_table_fill(const struct comparison *comparison,
                                 const struct report_request *request, bool in_order,
                                 struct table *table) {
    CLEANUP(layout_deinit) struct layout layout = {comparison, table};
    add_columns(&layout);
    size_t count = comparison->rows.count - 1;
    size_t usual = comparison->is_tree ? USUAL_TREE_ROWS : USUAL_ROWS;
    size_t shown = in_order ? count : MIN(count, report_limit(request, usual));
    AUTO_FREE uint32_t *ids = in_order ? list_rows(comparison) : rank_branches(comparison);
    if (request->sort_column) {
        struct sorting sorting;
        TRY(sorting_init(&sorting, table, request, NULL));
        table->columns[sorting.index].flags &= ~(unsigned)(COLUMN_DETAIL | COLUMN_OPTIONAL);
        sort_rows(&layout, sorting, ids, comparison->is_tree ? shown : count);
    } else if (table->for_people && !request->limit && !in_order && !comparison->is_tree) {
        while (shown > 1 && tells_nothing(comparison, ids[shown - 1]))
            shown--;
    }
    table_begin(table, comparison_cell(comparison, 0, comparison->lead)->sides[0].number);
    add_rows(&layout, ids, shown, in_order);
    report_note_more_rows(table, count - shown);
    if (!in_order) {
        note_sum(comparison, table);
        note_matching(comparison, table);
    }
    return NULL;
}
