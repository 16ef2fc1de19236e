#include "compat/vtune_grid.h"

#include "base/clock.h"
#include "profile/lookup.h"
#include "report/cell_format.h"
#include "report/sorting.h"
#include "report/terminal.h"

#include <string.h>
#include <strings.h>

#define GAP "  "
#define SELF ":Self"

void vtune_grid_deinit(struct vtune_grid *grid) {
    vector_deinit(&grid->columns);
    vector_deinit(&grid->rows);
    vector_deinit(&grid->orders);
    arena_deinit(&grid->arena);
}

void vtune_grid_add_column(struct vtune_grid *grid, struct column column, bool is_percent) {
    column.title = arena_copy_string(&grid->arena, column.title);
    vector_push(&grid->columns, (struct grid_column){column, is_percent});
}

void vtune_grid_add_row(struct vtune_grid *grid, const union cell *cells, uint32_t depth) {
    union cell *copies = arena_allocate(&grid->arena, grid->columns.count * sizeof *copies);
    for (size_t i = 0; i < grid->columns.count; i++)
        copies[i] = column_is_number(&grid->columns.items[i].column)
                        ? cells[i]
                        : cell_text(arena_copy_string(&grid->arena, cells[i].text));
    vector_push(&grid->rows, (struct grid_row){copies, depth, grid->rows.count});
}

static int compare_rows(const void *left, const void *right, void *context) {
    const struct vtune_grid *grid = context;
    const struct grid_row *first = left, *second = right;
    VECTOR_FOR_EACH (by, &grid->orders) {
        struct sorting sorting = {.column = &grid->columns.items[by->column].column,
                                  .ascending = by->ascending};
        int order = sorting_compare(&sorting, first->cells[by->column], second->cells[by->column]);
        if (order)
            return order;
    }
    return COMPARE(first->position, second->position);
}

/* Scripts also say "CPU Time:Self" of a flat table, whose times are all self times. */
static const char *without_self(struct vtune_grid *grid, const char *typed) {
    const char *ending = strrchr(typed, ':');
    if (!ending || ending == typed || strcasecmp(ending, SELF) != 0)
        return typed;
    VECTOR_FOR_EACH (column, &grid->columns)
        if (strcasestr(column->column.title, SELF))
            return typed;
    return arena_copy(&grid->arena, typed, (size_t)(ending - typed));
}

struct error *vtune_grid_sort(struct vtune_grid *grid, const char *title, bool ascending) {
    CLEANUP(vector_deinit) string_vector titles = {0};
    VECTOR_FOR_EACH (column, &grid->columns)
        vector_push(&titles, column->column.title);
    struct grid_order order = {.ascending = ascending};
    TRY(lookup_name("column", without_self(grid, title), titles.items, titles.count,
                    &order.column));
    vector_push(&grid->orders, order);
    if (grid->rows.count)
        qsort_r(grid->rows.items, grid->rows.count, sizeof *grid->rows.items, compare_rows, grid);
    return NULL;
}

struct error *vtune_grid_choose(struct vtune_grid *grid, const string_vector *parts) {
    CLEANUP(buffer_deinit) struct buffer titles = {0};
    VECTOR_FOR_EACH (column, &grid->columns) {
        column->is_hidden = parts->count && titles.size;
        buffer_format(&titles, "%s%s", titles.size ? ", " : "", column->column.title);
    }
    VECTOR_FOR_EACH (part, parts) {
        const char *wanted = without_self(grid, *part);
        bool is_found = false;
        VECTOR_FOR_EACH (column, &grid->columns) {
            bool matches = wanted == *part ? strcasestr(column->column.title, wanted) != NULL
                                           : strcasecmp(column->column.title, wanted) == 0;
            column->is_hidden &= !matches;
            is_found |= matches;
        }
        if (!is_found)
            return error_usage("no column has '%s' in its title; choose from: %s", *part,
                               buffer_text(&titles));
    }
    return NULL;
}

void vtune_grid_format(struct buffer *out, const struct column *column, union cell cell,
                       bool is_csv) {
    bool is_time = column->type == COLUMN_TIME || column->type == COLUMN_DURATION;
    if (!is_time || cell.number == CELL_BLANK) {
        cell_format(out, column, cell, 0);
        return;
    }
    double time_ns = column->flags & COLUMN_SIGNED ? (double)(int64_t)(cell.number - CELL_ZERO)
                                                   : (double)cell.number;
    if (time_ns == 0)
        buffer_append_text(out, is_csv ? "0.0" : "0s");
    else
        buffer_format(out, is_csv ? "%.6f" : "%.3fs", time_ns / NS_PER_S);
}

/* `row` is NULL for the titles. */
static const char *read_cell(const struct vtune_grid *grid, const struct grid_row *row,
                             size_t index, bool is_csv, struct buffer *text) {
    const struct grid_column *column = &grid->columns.items[index];
    text->size = 0;
    if (!row) {
        cell_format(text, &(struct column){0}, cell_text(column->column.title), 0);
        return buffer_text(text);
    }
    /* A program reads the depth from the indentation, so CSV has it all. */
    if (column->column.flags & COLUMN_TREE)
        terminal_repeat(text, " ", is_csv ? row->depth : MIN(row->depth, CELL_INDENT_LIMIT));
    if (column->is_percent)
        buffer_format(text, is_csv ? "%.6f" : "%.1f%%",
                      100 * (double)row->cells[index].number / (double)MAX(grid->whole_ns, 1));
    else
        vtune_grid_format(text, &column->column, row->cells[index], is_csv);
    return buffer_text(text);
}

/* A tree's indentation stands before the quotes, where the readers of VTune's files expect it. */
static void append_csv_text(struct buffer *line, const char *text, size_t indent,
                            const char *delimiter) {
    buffer_append(line, text, indent);
    text += indent;
    bool is_quoted = strchr(text, '"') || strstr(text, delimiter);
    const char *start = text + strspn(text, " ");
    buffer_append_text(line, is_quoted ? "\"" : "");
    for (; *text; text++) {
        if (text == start && strchr("=+-@", *text))
            buffer_append_text(line, "'");
        buffer_append(line, text, 1);
        buffer_append_text(line, *text == '"' ? "\"" : "");
    }
    buffer_append_text(line, is_quoted ? "\"" : "");
}

static void write_csv_row(const struct vtune_grid *grid, const struct grid_row *row,
                          const char *delimiter, FILE *out) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct column *column = &grid->columns.items[i].column;
        if (grid->columns.items[i].is_hidden)
            continue;
        buffer_append_text(&line, i ? delimiter : "");
        const char *text = read_cell(grid, row, i, true, &scratch);
        if (row && column_is_number(column))
            buffer_append_text(&line, text);
        else
            append_csv_text(&line, text, row && column->flags & COLUMN_TREE ? row->depth : 0,
                            delimiter);
    }
    fprintf(out, "%s\n", buffer_text(&line));
}

static void write_text_row(const struct vtune_grid *grid, const struct grid_row *row,
                           const size_t *widths, FILE *out) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct column *column = &grid->columns.items[i].column;
        if (grid->columns.items[i].is_hidden)
            continue;
        const char *text = read_cell(grid, row, i, false, &scratch);
        size_t padding = widths[i] - terminal_width(text);
        bool is_right = row && column_is_number(column) && column->type != COLUMN_ADDRESS;
        buffer_append_text(&line, i ? GAP : "");
        terminal_repeat(&line, " ", is_right ? padding : 0);
        buffer_append_text(&line, text);
        terminal_repeat(&line, " ", is_right ? 0 : padding);
    }
    while (line.size && line.bytes[line.size - 1] == ' ')
        line.size--;
    fprintf(out, "%s\n", buffer_text(&line));
}

static void write_text(const struct vtune_grid *grid, FILE *out) {
    AUTO_FREE size_t *widths = memory_allocate(grid->columns.count, sizeof *widths);
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    CLEANUP(buffer_deinit) struct buffer rule = {0};
    for (size_t i = 0; i < grid->columns.count; i++) {
        if (grid->columns.items[i].is_hidden)
            continue;
        widths[i] = terminal_width(read_cell(grid, NULL, i, false, &scratch));
        VECTOR_FOR_EACH (row, &grid->rows) {
            size_t width = terminal_width(read_cell(grid, row, i, false, &scratch));
            widths[i] = MAX(widths[i], width);
        }
        buffer_append_text(&rule, i ? GAP : "");
        terminal_repeat(&rule, "-", widths[i]);
    }
    write_text_row(grid, NULL, widths, out);
    fprintf(out, "%s\n", buffer_text(&rule));
    for (size_t i = 0; i < grid->rows.count && !ferror(out); i++)
        write_text_row(grid, &grid->rows.items[i], widths, out);
}

void vtune_grid_write(const struct vtune_grid *grid, const char *delimiter, FILE *out) {
    if (!delimiter) {
        write_text(grid, out);
        return;
    }
    write_csv_row(grid, NULL, delimiter, out);
    for (size_t i = 0; i < grid->rows.count && !ferror(out); i++)
        write_csv_row(grid, &grid->rows.items[i], delimiter, out);
}
