/* The report runs twice on each result. The second time every sample weighs its own variance, so
 * that each sampled cell comes out as its variance, whatever the report did to sum it. */
#include "report/compare_rows.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/text.h"
#include "profile/selection.h"

#include <string.h>

#define NO_ROW UINT32_MAX
#define ASSUMED_PERIOD_NS (10 * NS_PER_MS) /* the slowest tick of any kernel */

/* One run of the report. */
struct pass {
    struct comparison *comparison;
    size_t side;
    uint64_t variance_unit_ns;          /* 0 in a run for the values */
    size_t sources[TABLE_COLUMN_LIMIT]; /* by compared column: the table's, or its count */
    u32_vector path;                    /* by depth: the latest row */
    struct buffer key, name, notices;
    bool lost_address; /* the current row's name had one */
};

static void pass_deinit(struct pass *pass) {
    vector_deinit(&pass->path);
    buffer_deinit(&pass->key);
    buffer_deinit(&pass->name);
    buffer_deinit(&pass->notices);
}

static const char *keep_text(struct comparison *comparison, const char *text) {
    return interner_string(&comparison->texts, interner_add(&comparison->texts, text));
}

static void add_row(struct comparison *comparison, struct compared_row row) {
    vector_push(&comparison->rows, row);
    for (size_t i = 0; i < comparison->column_count; i++) {
        const struct column *column = &comparison->columns[i];
        union cell none = !column_is_number(column)  ? cell_text("")
                          : column_is_amount(column) ? cell_number(0)
                                                     : cell_number(CELL_BLANK);
        vector_push(&comparison->cells, (struct compared_cell){{none, none}});
    }
}

static void adopt_columns(struct comparison *comparison, const struct table *table) {
    bool has_parts = false;
    for (size_t i = 0; i < table->column_count; i++) {
        struct column column = table->columns[i];
        has_parts |= column.match == MATCH_PART;
        if (column.match == MATCH_NEVER || column.match == MATCH_PART)
            continue;
        comparison->is_tree |= (column.flags & COLUMN_TREE) != 0;
        column.title = keep_text(comparison, column.title);
        comparison->is_shared[comparison->column_count] = true;
        comparison->columns[comparison->column_count++] = column;
    }
    comparison->is_tree &= !has_parts;
    add_row(comparison, (struct compared_row){.is_in = {true, true}});
}

static void pass_begin(struct table *table) {
    struct pass *pass = table->state;
    struct comparison *comparison = pass->comparison;
    if (!comparison->rows.count)
        adopt_columns(comparison, table);
    for (size_t i = 0; i < comparison->column_count; i++) {
        pass->sources[i] = table_find_column(table, comparison->columns[i].title);
        comparison->is_shared[i] &= pass->sources[i] < table->column_count;
    }
}

/* An address says nothing in another build or process. */
static const char *without_address(struct pass *pass, const char *name) {
    const char *address = strstr(name, " at 0x");
    if (!address)
        return name;
    const char *digits = address + strlen(" at 0x");
    pass->lost_address = true;
    buffer_format(&pass->name, "%.*s%s", (int)(address - name), name,
                  digits + strspn(digits, "0123456789abcdef"));
    return buffer_text(&pass->name);
}

static const char *file_of_row(const struct table *table, const struct row *row) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].match == MATCH_FILE)
            return row->cells[i].text;
    return "";
}

/* A key as the second result has it. Sets `is_gone` if that has no such place. */
static union cell translate(struct pass *pass, const struct table *table, const struct row *row,
                            size_t index, bool *is_gone) {
    struct compare_names *names = &pass->comparison->names;
    union cell cell = row->cells[index];
    enum column_match match = table->columns[index].match;
    pass->name.size = 0;
    if (match == MATCH_PLACE)
        cell.text = without_address(pass, cell.text);
    if (pass->side || pass->name.size)
        return cell;
    switch (match) {
    case MATCH_MODULE:
        return cell_text(compare_names_module(names, cell.text));
    case MATCH_PROGRAM:
        return cell_text(compare_names_program(names, cell.text));
    case MATCH_FILE:
        return cell_text(compare_names_file(names, cell.text));
    case MATCH_LINE: {
        uint64_t line = compare_names_line(names, file_of_row(table, row), cell.number);
        *is_gone |= !line;
        return line ? cell_number(line) : cell;
    }
    case MATCH_PLACE:
        *is_gone |= !compare_names_place(names, cell.text, &pass->name);
        return cell_text(buffer_text(&pass->name));
    default:
        return cell;
    }
}

static uint32_t read_key(struct pass *pass, const struct table *table, const struct row *row,
                         union cell *keys) {
    struct comparison *comparison = pass->comparison;
    bool is_gone = false;
    pass->key.size = 0;
    pass->lost_address = false;
    for (size_t i = 0; i < comparison->column_count; i++) {
        const struct column *column = &comparison->columns[i];
        if (!column_is_key(column) || !comparison->is_shared[i])
            continue;
        keys[i] = translate(pass, table, row, pass->sources[i], &is_gone);
        uint64_t number = keys[i].number;
        if (!column_is_number(column)) {
            number = interner_add(&comparison->texts, keys[i].text);
            keys[i].text = interner_string(&comparison->texts, (uint32_t)number);
        }
        text_append_digits(&pass->key, number, 16, 1);
        buffer_append_text(&pass->key, " ");
    }
    buffer_append_text(&pass->key, is_gone ? "gone" : "");
    return interner_add(&comparison->keys, buffer_text(&pass->key));
}

/* Only a run for the values makes new rows. */
static uint32_t find_row(struct pass *pass, const struct table *table, const struct row *row,
                         uint32_t depth) {
    struct comparison *comparison = pass->comparison;
    uint32_t parent = depth ? pass->path.items[depth - 1] : 0;
    union cell keys[TABLE_COLUMN_LIMIT] = {0};
    uint32_t key = read_key(pass, table, row, keys);
    uint32_t id = map_get(&comparison->children, map_pair(parent, key));
    if (id || pass->variance_unit_ns)
        return id ? id : NO_ROW;
    id = (uint32_t)comparison->rows.count;
    map_set(&comparison->children, map_pair(parent, key), id);
    add_row(comparison, (struct compared_row){parent, depth, key});
    for (size_t i = 0; i < comparison->column_count; i++)
        if (column_is_key(&comparison->columns[i]) && comparison->is_shared[i])
            comparison_cell(comparison, id, i)->sides[1] = keys[i];
    return id;
}

static void add_amount(uint64_t *sum, uint64_t more, bool is_first) {
    if (is_first || *sum == CELL_BLANK)
        *sum = more;
    else if (more != CELL_BLANK)
        *sum += more;
}

static void take_value(struct pass *pass, uint32_t id, size_t index, union cell value) {
    struct comparison *comparison = pass->comparison;
    const struct column *column = &comparison->columns[index];
    union cell *cell = &comparison_cell(comparison, id, index)->sides[pass->side];
    bool is_first = !comparison->rows.items[id].is_in[pass->side];
    /* Loops that only their addresses told apart may lie within each other. */
    bool may_overlap =
        column->match == MATCH_SAMPLED_TOTAL && pass->lost_address && !comparison->is_tree;
    if (may_overlap && !is_first)
        cell->number = CELL_BLANK;
    else if (column_is_amount(column))
        add_amount(&cell->number, value.number, is_first);
    else if (column->match == MATCH_TRAIT && column_is_number(column))
        cell->number = is_first ? value.number : CELL_BLANK;
    else if (column->match == MATCH_TRAIT && is_first)
        cell->text = keep_text(comparison, value.text);
}

static bool is_part(const struct table *table, const struct row *row) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].match == MATCH_PART && row->cells[i].number != CELL_BLANK)
            return true;
    return false;
}

static void pass_row(struct table *table, const struct row *row) {
    struct pass *pass = table->state;
    struct comparison *comparison = pass->comparison;
    table->is_full = comparison->rows.count > COMPARE_ROW_LIMIT;
    if (table->is_full || is_part(table, row))
        return;
    uint32_t depth = comparison->is_tree ? row->depth : 0;
    vector_resize(&pass->path, depth + 1);
    uint32_t id = *vector_last(&pass->path) = find_row(pass, table, row, depth);
    if (id == NO_ROW)
        return;
    for (size_t i = 0; i < comparison->column_count; i++) {
        if (!comparison->is_shared[i])
            continue;
        union cell value = row->cells[pass->sources[i]];
        if (!pass->variance_unit_ns)
            take_value(pass, id, i, value);
        else if (column_is_sampled(&comparison->columns[i]) && value.number != CELL_BLANK)
            comparison_cell(comparison, id, i)->variance +=
                (double)value.number * (double)pass->variance_unit_ns;
    }
    comparison->rows.items[id].is_in[pass->side] |= !pass->variance_unit_ns;
}

static void pass_end(struct table *table) {
    (void)table;
}

static void keep_warnings(struct pass *pass) {
    struct comparison *comparison = pass->comparison;
    if (!result_number(comparison->results[pass->side], FACT_ENDED_CLEANLY))
        buffer_append_text(&pass->notices, "it covers only part of the run; its summary says why");
    char *rest = NULL;
    for (char *line = strtok_r(buffer_text(&pass->notices), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        AUTO_FREE char *warning = memory_format("result %zu: %s", pass->side + 1, line);
        interner_add(&comparison->warnings, warning);
    }
}

static struct error *run_pass(struct comparison *comparison, struct report_request request,
                              compare_source *source, size_t side, uint64_t variance_unit_ns) {
    static const struct renderer renderer = {pass_begin, pass_row, pass_end};
    CLEANUP(pass_deinit) struct pass pass = {comparison, side, variance_unit_ns};
    CLEANUP(table_deinit) struct table table = {&renderer, .state = &pass};
    CLEANUP(vector_deinit) string_vector filters = {0};
    VECTOR_FOR_EACH (filter, &request.selection.filters)
        vector_push(&filters, compare_names_filter(&comparison->names, side, *filter));
    request.selection.filters = filters;
    request.selection.variance_unit_ns = variance_unit_ns;
    struct buffer *outer = notice_divert(&pass.notices);
    struct error *cause = source(comparison->results[side], &request, &table);
    notice_divert(outer);
    if (cause) {
        struct error *error = error_create(cause->kind, "result %zu: %s", side + 1, cause->message);
        error_destroy(cause);
        return error;
    }
    if (table.is_full)
        return error_failure("a comparison holds at most %d rows; choose a part with --filter, or "
                             "compare hotspots",
                             COMPARE_ROW_LIMIT);
    if (!table.begun)
        table_begin(&table, 0);
    if (!variance_unit_ns)
        keep_warnings(&pass);
    return NULL;
}

/* A row that weighs more than this is a sum of samples. */
static uint64_t coarsest_period_ns(const struct result *result) {
    uint64_t period_ns =
        MAX(result_number(result, FACT_INTERVAL_NS), result_number(result, FACT_TICK_INTERVAL_NS));
    period_ns = MAX(period_ns, result_number(result, FACT_COUNT_NS));
    return period_ns ? period_ns : ASSUMED_PERIOD_NS;
}

/* The amount with the bar, or else the first time, or else the first. */
static struct error *choose_lead(struct comparison *comparison) {
    int best = 0;
    for (size_t i = 0; i < comparison->column_count; i++) {
        const struct column *column = &comparison->columns[i];
        int merit = column->flags & COLUMN_BAR ? 3 : column->type == COLUMN_INTEGER ? 1 : 2;
        if (column_is_amount(column) && comparison->is_shared[i] && merit > best) {
            best = merit;
            comparison->lead = i;
        }
    }
    return best ? NULL : error_failure("the two results have no figure of this report in common");
}

static void sum_roots(struct comparison *comparison) {
    for (size_t row = 1; row < comparison->rows.count; row++) {
        for (size_t i = 0; !comparison->rows.items[row].depth && i < comparison->column_count;
             i++) {
            struct compared_cell *sum = comparison_cell(comparison, 0, i);
            const struct compared_cell *cell = comparison_cell(comparison, row, i);
            if (!column_is_amount(&comparison->columns[i]) || compared_is_blank(cell))
                continue;
            sum->sides[0].number += cell->sides[0].number;
            sum->sides[1].number += cell->sides[1].number;
            sum->variance += cell->variance;
        }
    }
}

struct error *comparison_init(struct comparison *comparison, const struct result *const results[2],
                              const struct report_request *request, compare_source *source) {
    *comparison = (struct comparison){{results[0], results[1]}};
    compare_names_init(&comparison->names, results);
    struct report_request whole = {request->report, request->selection, request->group_by,
                                   .source_object = request->source_object, .format = REPORT_CSV};
    /* Both trees must be made of the same. */
    if (!selection_wants_loops(&whole.selection, results[0]) ||
        !selection_wants_loops(&whole.selection, results[1]))
        whole.selection.loop_mode = LOOP_MODE_FUNCTION_ONLY;
    TRY(run_pass(comparison, whole, source, 0, 0));
    TRY(run_pass(comparison, whole, source, 1, 0));
    TRY(choose_lead(comparison));
    bool is_sampled = false;
    for (size_t i = 0; i < comparison->column_count; i++)
        is_sampled |= column_is_sampled(&comparison->columns[i]);
    for (size_t side = 0; is_sampled && side < 2; side++)
        TRY(run_pass(comparison, whole, source, side, coarsest_period_ns(results[side])));
    sum_roots(comparison);
    return NULL;
}

void comparison_deinit(struct comparison *comparison) {
    vector_deinit(&comparison->rows);
    vector_deinit(&comparison->cells);
    interner_deinit(&comparison->warnings);
    compare_names_deinit(&comparison->names);
    interner_deinit(&comparison->texts);
    interner_deinit(&comparison->keys);
    map_deinit(&comparison->children);
}

size_t comparison_find_column(const struct comparison *comparison, const char *title) {
    size_t index = 0;
    while (index < comparison->column_count && strcmp(comparison->columns[index].title, title) != 0)
        index++;
    return index;
}
