#include "compat/advisor_table.h"

#include "base/clock.h"
#include "base/map.h"
#include "report/cell_format.h"
#include "report/table.h"
#include "report/terminal.h"

#include <string.h>

#define GAP 3
#define ID_COLUMN 0 /* in both of Sonde's reports */

/* A report, with its cells as Advisor spells them. */
struct grid {
    struct arena arena;
    struct column columns[TABLE_COLUMN_LIMIT];
    size_t column_count;
    string_vector cells;
    u32_vector ids; /* for each row; 0 for a loop's version */
    bool is_csv;
};

struct source {
    const char *title;
    const char *roofline_title; /* NULL for a column of the survey, which has the same title */
};

/* One that was not collected is left out. */
static const struct source usual_sources[] = {
    {"ID"},
    {"Function Call Sites and Loops"},
    {"Total Time"},
    {"Self Time"},
    {"Type"},
    {"Why No Vectorization"},
    {"Vector ISA"},
    {"Compiler Estimated Gain"},
    {"Transformations"},
    {"Source Location"},
    {"Module"},
    {"Entries"},
    {"Average Trip Count"},
    {"Self GFLOPS", "GFLOPS"},
    {"Self GB/s", "GB/s"},
    {"Self AI", "Arithmetic Intensity"},
    {"Dependence"},
    {"Strides"},
};

struct shown_column {
    const char *title;
    const struct grid *grid;
    size_t index, width;
};

struct layout {
    struct grid survey, roofline;
    struct map roofline_rows; /* by a loop's ID, counted from 1 */
    VECTOR(struct shown_column) columns;
};

static void grid_begin(struct table *table) {
    struct grid *grid = table->state;
    grid->column_count = table->column_count;
    for (size_t i = 0; i < table->column_count; i++) {
        grid->columns[i] = table->columns[i];
        grid->columns[i].title = arena_copy_string(&grid->arena, table->columns[i].title);
    }
}

static const char *spell(struct grid *grid, const struct column *column, union cell cell,
                         bool is_version) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (is_version && column->flags & COLUMN_TREE)
        buffer_append_text(&text, grid->is_csv ? "[child]-" : "-");
    if (column->type != COLUMN_TIME)
        cell_format(&text, column, cell, 0);
    else if (cell.number != CELL_BLANK)
        buffer_format(&text, "%.*fs", cell.number ? 3 : 0, (double)cell.number / NS_PER_S);
    return arena_copy_string(&grid->arena, buffer_text(&text));
}

static void grid_row(struct table *table, const struct row *row) {
    struct grid *grid = table->state;
    uint64_t id = row->cells[ID_COLUMN].number;
    vector_push(&grid->ids, row->depth || id == CELL_BLANK ? 0 : (uint32_t)id);
    for (size_t i = 0; i < table->column_count; i++)
        vector_push(&grid->cells, spell(grid, &table->columns[i], row->cells[i], row->depth));
}

static void grid_end(struct table *table) {
    (void)table;
}

static struct error *grid_fill(struct grid *grid, const struct result *result,
                               const struct report_request *request) {
    static const struct renderer renderer = {grid_begin, grid_row, grid_end};
    CLEANUP(table_deinit) struct table table = {&renderer, .state = grid};
    return report_fill(result, request, &table);
}

static void grid_deinit(struct grid *grid) {
    vector_deinit(&grid->cells);
    vector_deinit(&grid->ids);
    arena_deinit(&grid->arena);
}

/* The column's index, or `column_count` if there is none. */
static size_t grid_find(const struct grid *grid, const char *title) {
    size_t index = 0;
    while (index < grid->column_count && strcmp(grid->columns[index].title, title) != 0)
        index++;
    return index;
}

static void layout_deinit(struct layout *layout) {
    grid_deinit(&layout->survey);
    grid_deinit(&layout->roofline);
    map_deinit(&layout->roofline_rows);
    vector_deinit(&layout->columns);
}

static struct error *fill_grids(struct layout *layout, const struct result *result,
                                const struct report_request *typed) {
    layout->survey.is_csv = typed->format == REPORT_CSV;
    struct report_request request = *typed;
    request.report = "survey";
    request.format = REPORT_CSV;
    TRY(grid_fill(&layout->survey, result, &request));
    if (grid_find(&layout->survey, "FLOP") == layout->survey.column_count)
        return NULL;
    request = (struct report_request){"roofline", typed->selection, .format = REPORT_CSV};
    TRY(grid_fill(&layout->roofline, result, &request));
    for (uint32_t row = 0; row < layout->roofline.ids.count; row++)
        if (layout->roofline.ids.items[row])
            map_set(&layout->roofline_rows, layout->roofline.ids.items[row], row + 1);
    return NULL;
}

static void choose_columns(struct layout *layout, bool has_all_columns) {
    bool is_shown[TABLE_COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < COUNT_OF(usual_sources); i++) {
        const struct source *source = &usual_sources[i];
        const struct grid *grid = source->roofline_title ? &layout->roofline : &layout->survey;
        size_t index =
            grid_find(grid, source->roofline_title ? source->roofline_title : source->title);
        if (index == grid->column_count)
            continue;
        vector_push(&layout->columns, (struct shown_column){source->title, grid, index});
        is_shown[index] |= grid == &layout->survey;
    }
    const struct grid *survey = &layout->survey;
    for (size_t i = 0; has_all_columns && i < survey->column_count; i++)
        if (!is_shown[i])
            vector_push(&layout->columns,
                        (struct shown_column){survey->columns[i].title, survey, i});
}

/* Line 0 has the titles. */
static const char *cell_at(const struct layout *layout, size_t line,
                           const struct shown_column *column) {
    if (line && column->grid == &layout->roofline) {
        uint32_t id = layout->survey.ids.items[line - 1];
        line = id ? map_get(&layout->roofline_rows, id) : 0;
        if (!line)
            return "";
    }
    return line ? column->grid->cells.items[(line - 1) * column->grid->column_count + column->index]
                : column->title;
}

/* Advisor quotes every cell, and scripts look for its header by that. */
static void append_csv_line(const struct layout *layout, size_t line, char delimiter,
                            struct buffer *out) {
    VECTOR_FOR_EACH (column, &layout->columns) {
        const char *text = cell_at(layout, line, column);
        char first = text[strspn(text, " ")];
        if (column != layout->columns.items)
            buffer_append(out, &delimiter, 1);
        buffer_append_text(out, first && strchr("=+-@", first) ? "\"'" : "\"");
        for (; *text; text++)
            buffer_format(out, *text == '"' ? "\"%c" : "%c", *text);
        buffer_append_text(out, "\"");
    }
}

static void append_text_line(const struct layout *layout, size_t line, struct buffer *out) {
    size_t owed = 0, whole = 0;
    VECTOR_FOR_EACH (column, &layout->columns) {
        const char *text = cell_at(layout, line, column);
        size_t padding = column->width - terminal_width(text);
        size_t before = column_is_number(&column->grid->columns[column->index]) ? padding : 0;
        terminal_repeat(out, " ", *text ? owed + before : 0);
        buffer_append_text(out, text);
        owed = (*text ? padding - before : owed + padding) + GAP;
        whole += column->width + GAP;
    }
    if (line)
        return;
    buffer_append_text(out, "\n");
    terminal_repeat(out, "_", whole - GAP);
}

struct error *advisor_table_write(const struct result *result, const struct report_request *request,
                                  bool has_all_columns, FILE *out) {
    char delimiter = 0;
    TRY(table_parse_delimiter(request->csv_delimiter, &delimiter));
    CLEANUP(layout_deinit) struct layout layout = {0};
    TRY(fill_grids(&layout, result, request));
    choose_columns(&layout, has_all_columns);
    size_t line_count = layout.survey.ids.count + 1;
    VECTOR_FOR_EACH (column, &layout.columns)
        for (size_t line = 0; line < line_count; line++)
            column->width = MAX(column->width, terminal_width(cell_at(&layout, line, column)));
    for (size_t line = 0; line < line_count; line++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        if (request->format == REPORT_CSV)
            append_csv_line(&layout, line, delimiter, &text);
        else
            append_text_line(&layout, line, &text);
        fprintf(out, "%s\n", buffer_text(&text));
    }
    return NULL;
}
