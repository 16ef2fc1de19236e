#include "compat/vtune_layout.h"

#include "base/file.h"
#include "report/compare.h"
#include "report/definitions.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define UNKNOWN "[Unknown]"
#define TITLE_TREE_SELF "CPU Time:Self"
#define TITLE_TREE_TOTAL "CPU Time:Total"

enum derivation {
    AS_IT_IS,
    OR_UNKNOWN,
    LESS_SPIN,
    ALWAYS_ZERO,
    WITH_RANK,
    FUNCTION_FILE,
    FUNCTION_ADDRESS,
};

struct source {
    size_t index; /* in Sonde's table */
    enum derivation derivation;
};

struct layout {
    struct vtune_grid *grid;
    const struct result *result;
    void (*arrange)(struct layout *layout, const struct table *table);
    VECTOR(struct source) sources; /* by column of the grid */
    size_t spin, rank;             /* in Sonde's table; its count of columns for none */
    bool drops_idle_rows, has_root;
    struct buffer name;
};

static void layout_deinit(struct layout *layout) {
    vector_deinit(&layout->sources);
    buffer_deinit(&layout->name);
}

static void add(struct layout *layout, struct column column, size_t index,
                enum derivation derivation) {
    vtune_grid_add_column(layout->grid, column, strcmp(column.title, TITLE_TREE_TOTAL) == 0);
    vector_push(&layout->sources, (struct source){index, derivation});
}

static void add_own(struct layout *layout, const struct table *table, size_t index) {
    struct column column = table->columns[index];
    bool is_place = strcmp(column.title, "Module") == 0 || strcmp(column.title, "Source File") == 0;
    bool is_rank = strcmp(column.title, "Process") == 0 && layout->rank < table->column_count;
    column.title = strcmp(column.title, "Task") == 0 ? "Task Type" : column.title;
    add(layout, column, index, is_rank ? WITH_RANK : is_place ? OR_UNKNOWN : AS_IT_IS);
}

static void add_time(struct layout *layout, const char *title, size_t index,
                     enum derivation derivation) {
    add(layout, (struct column){title, COLUMN_TIME, 0, MATCH_SAMPLED}, index, derivation);
}

static bool is_aside(const struct column *column) {
    return column->flags & (COLUMN_DETAIL | COLUMN_OPTIONAL);
}

/* Such as wait time and bytes, without their totals. */
static void add_other_measures(struct layout *layout, const struct table *table, size_t first) {
    for (size_t i = first; i < table->column_count; i++)
        if (column_is_amount(&table->columns[i]) && i != layout->spin &&
            strncmp(table->columns[i].title, "Total ", strlen("Total ")) != 0)
            add_own(layout, table, i);
}

static void add_start_address(struct layout *layout) {
    add(layout, (struct column){"Start Address", COLUMN_ADDRESS}, 0, FUNCTION_ADDRESS);
}

static void arrange_hotspots(struct layout *layout, const struct table *table) {
    size_t self = table_find_column(table, TITLE_SELF), module = table_find_column(table, "Module");
    bool has_spin = layout->spin < table->column_count;
    for (size_t i = 0; i < self; i++)
        if (!is_aside(&table->columns[i]))
            add_own(layout, table, i);
    add_time(layout, "CPU Time", self, AS_IT_IS);
    add_time(layout, "CPU Time:Effective Time", self, has_spin ? LESS_SPIN : AS_IT_IS);
    add_time(layout, "CPU Time:Spin Time", layout->spin, has_spin ? AS_IT_IS : ALWAYS_ZERO);
    add_time(layout, "CPU Time:Overhead Time", 0, ALWAYS_ZERO);
    add_other_measures(layout, table, self + 1);
    if (module < self && is_aside(&table->columns[module]))
        add_own(layout, table, module);
    for (size_t i = 0; i < self; i++)
        if (is_aside(&table->columns[i]) && i != module)
            add_own(layout, table, i);
    if (table_find_column(table, "Function (Full)") < self)
        add_start_address(layout);
    layout->drops_idle_rows = true;
}

static void arrange_top_down(struct layout *layout, const struct table *table) {
    size_t self = table_find_column(table, TITLE_SELF);
    add_own(layout, table, 0);
    add_time(layout, TITLE_TREE_TOTAL, table_find_column(table, TITLE_TOTAL), AS_IT_IS);
    add_time(layout, TITLE_TREE_SELF, self, AS_IT_IS);
    add_other_measures(layout, table, self + 1);
    add_own(layout, table, table_find_column(table, "Module"));
    add_own(layout, table, table_find_column(table, "Function (Full)"));
    add(layout, (struct column){"Source File"}, 0, FUNCTION_FILE);
    add_start_address(layout);

    union cell root[TABLE_COLUMN_LIMIT];
    for (size_t i = 0; i < layout->grid->columns.count; i++) {
        const struct grid_column *column = &layout->grid->columns.items[i];
        root[i] = column_is_number(&column->column)
                      ? cell_number(column->is_percent ? table->whole_ns : 0)
                      : cell_text(i ? UNKNOWN : "Total");
    }
    vtune_grid_add_row(layout->grid, root, 0);
    layout->has_root = true;
}

static void arrange_difference(struct layout *layout, const struct table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        struct column column = table->columns[i];
        const char *measure = strchr(column.title, ':');
        if (!measure && !(column.flags & COLUMN_DETAIL))
            add_own(layout, table, i);
        column.match = MATCH_SAMPLED;
        if (measure && column.type == COLUMN_TIME &&
            (strcmp(measure + 1, TITLE_SELF) == 0 || strcmp(measure + 1, "Wait Time") == 0))
            add(layout, column, i, AS_IT_IS);
    }
    layout->drops_idle_rows = true;
}

static void arrange_alike(struct layout *layout, const struct table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        add(layout, table->columns[i], i, AS_IT_IS);
}

static void layout_begin(struct table *table) {
    struct layout *layout = table->state;
    layout->grid->whole_ns = table->whole_ns;
    layout->spin = table_find_column(table, "Spin Time");
    layout->rank = table_find_column(table, "Rank");
    layout->arrange(layout, table);
}

static union cell or_unknown(const char *text) {
    return cell_text(*text ? text : UNKNOWN);
}

static union cell derive(struct layout *layout, const struct row *row, struct source source) {
    const struct result_function *function = &layout->result->functions.items[row->place.function];
    const union cell *cells = row->cells;
    switch (source.derivation) {
    case OR_UNKNOWN:
        return or_unknown(cells[source.index].text);
    case LESS_SPIN:
        return cell_number(cells[source.index].number -
                           MIN(cells[source.index].number, cells[layout->spin].number));
    case ALWAYS_ZERO:
        return cell_number(0);
    case WITH_RANK:
        if (cells[layout->rank].number == CELL_BLANK || layout->result->ranks.count <= 1)
            return cells[source.index];
        layout->name.size = 0;
        buffer_format(&layout->name, "%s (rank %" PRIu64 ")", cells[source.index].text,
                      cells[layout->rank].number);
        return cell_text(buffer_text(&layout->name));
    case FUNCTION_FILE:
        return or_unknown(file_base_name(layout->result->files.items[function->file].path));
    case FUNCTION_ADDRESS:
        return cell_number(function->address);
    default:
        return cells[source.index];
    }
}

/* Sonde also lists the functions that only called others. */
static bool is_idle(const struct vtune_grid *grid, const union cell *cells) {
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct column *column = &grid->columns.items[i].column;
        if (column_is_amount(column) && !(column->flags & COLUMN_SIGNED) && cells[i].number &&
            cells[i].number != CELL_BLANK)
            return false;
    }
    return true;
}

static void layout_row(struct table *table, const struct row *row) {
    struct layout *layout = table->state;
    union cell cells[TABLE_COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < layout->sources.count; i++)
        cells[i] = derive(layout, row, layout->sources.items[i]);
    if (!layout->drops_idle_rows || !is_idle(layout->grid, cells))
        vtune_grid_add_row(layout->grid, cells, row->depth + layout->has_root);
}

static void layout_end(struct table *table) {
    (void)table;
}

struct error *vtune_layout_fill(struct vtune_grid *grid, const struct result *const results[2],
                                const struct report_request *request) {
    static const struct renderer renderer = {layout_begin, layout_row, layout_end};
    CLEANUP(layout_deinit) struct layout layout = {grid, results[0], arrange_alike};
    if (strcmp(request->report, "hotspots") == 0)
        layout.arrange = results[1] ? arrange_difference : arrange_hotspots;
    else if (strcmp(request->report, "top-down") == 0 && !results[1])
        layout.arrange = arrange_top_down;
    struct report_request whole = *request;
    whole.format = REPORT_CSV;
    whole.limit = REPORT_ALL_ROWS;
    CLEANUP(table_deinit) struct table table = {&renderer, .state = &layout};
    return results[1] ? compare_fill(results, &whole, &table)
                      : report_fill(results[0], &whole, &table);
}

const char *vtune_layout_own_title(const char *title) {
    if (strcasecmp(title, TITLE_TREE_SELF) == 0)
        return TITLE_SELF;
    return strcasecmp(title, TITLE_TREE_TOTAL) == 0 ? TITLE_TOTAL : title;
}
