/* An array of objects, one to a line, whose keys are the columns' titles. */
#include "base/text.h"
#include "report/cell_format.h"
#include "report/table.h"

static void json_begin(struct table *table) {
    fputs("[", table->out);
}

static void json_row(struct table *table, const struct row *row) {
    struct buffer *line = &table->line;
    line->size = 0;
    buffer_append_text(line, table->row_count ? ",\n{" : "\n{");
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        text_append_json(line, column->title);
        buffer_append_text(line, ": ");
        if (column_is_number(column) && row->cells[i].number == CELL_BLANK) {
            buffer_append_text(line, "null");
        } else if (column_is_number(column) && column->type != COLUMN_ADDRESS) {
            cell_format(line, column, row->cells[i], 0);
        } else {
            table->scratch.size = 0;
            cell_format(&table->scratch, column, row->cells[i], row->depth);
            text_append_json(line, buffer_text(&table->scratch));
        }
        buffer_append_text(line, i + 1 < table->column_count ? ", " : "}");
    }
    fwrite(line->bytes, 1, line->size, table->out);
}

static void json_end(struct table *table) {
    fputs(table->row_count ? "\n]\n" : "]\n", table->out);
}

const struct renderer json_renderer = {json_begin, json_row, json_end};
