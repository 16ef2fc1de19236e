#include "report/cell_format.h"
#include "report/table.h"

#include <string.h>

static void append_text(struct table *table, const char *text) {
    struct buffer *line = &table->line;
    /* Quoting the usual delimiters too keeps a cell whole in a spreadsheet that expects another. */
    bool quoted = strpbrk(text, "\",;") || strchr(text, table->delimiter);
    if (quoted)
        buffer_append_text(line, "\"");
    size_t indent = strspn(text, " ");
    buffer_append(line, text, indent);
    text += indent;
    if (*text && strchr("=+-@", *text))
        buffer_append_text(line, "'");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_append(line, text, (size_t)(quote - text));
        buffer_append_text(line, "\"\"");
    }
    buffer_append_text(line, text);
    if (quoted)
        buffer_append_text(line, "\"");
}

static void end_cell(struct table *table, size_t index) {
    if (index + 1 < table->column_count) {
        buffer_append(&table->line, &table->delimiter, 1);
        return;
    }
    buffer_append_text(&table->line, "\n");
    fwrite(table->line.bytes, 1, table->line.size, table->out);
    table->line.size = 0;
}

static void csv_begin(struct table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        append_text(table, table->columns[i].title);
        end_cell(table, i);
    }
}

static void csv_row(struct table *table, const struct row *row) {
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column_is_number(column)) {
            cell_format(&table->line, column, row->cells[i], 0);
        } else {
            table->scratch.size = 0;
            cell_format(&table->scratch, column, row->cells[i], row->depth);
            append_text(table, buffer_text(&table->scratch));
        }
        end_cell(table, i);
    }
}

static void csv_end(struct table *table) {
    (void)table;
}

const struct renderer csv_renderer = {csv_begin, csv_row, csv_end};
