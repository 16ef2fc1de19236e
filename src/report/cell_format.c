#include "report/cell_format.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/format.h"

#include <string.h>

void cell_format(struct buffer *out, const struct column *column, union cell cell, uint32_t depth) {
    if (column->flags & COLUMN_SIGNED && cell.number != CELL_BLANK) {
        uint64_t least_shown = column->type == COLUMN_TIME ? NS_PER_US / 2 : 1;
        buffer_append_text(out, cell.number <= CELL_ZERO - least_shown ? "-" : "");
        cell.number = cell_magnitude(cell.number);
    }
    if (!column_is_number(column)) {
        if (column->flags & COLUMN_TREE && depth) {
            size_t indent = MIN(depth, CELL_INDENT_LIMIT);
            memset(buffer_reserve(out, indent), ' ', indent);
            out->size += indent;
        }
        text_append_printable(out, cell.text);
    } else if (cell.number == CELL_BLANK) {
        return;
    } else if (column->type == COLUMN_TIME) {
        uint64_t time_us = (cell.number + NS_PER_US / 2) / NS_PER_US;
        text_append_digits(out, time_us / 1000000, 10, 1);
        buffer_append_text(out, ".");
        text_append_digits(out, time_us % 1000000, 10, 6);
    } else if (column->type == COLUMN_DURATION) {
        text_append_digits(out, cell.number / NS_PER_S, 10, 1);
        buffer_append_text(out, ".");
        text_append_digits(out, cell.number % NS_PER_S, 10, 9);
    } else if (column->type == COLUMN_REAL) {
        buffer_format(out, "%.15g", real_from_bits(cell.number));
    } else if (column->type == COLUMN_ADDRESS) {
        buffer_append_text(out, "0x");
        text_append_digits(out, cell.number, 16, 1);
    } else {
        text_append_digits(out, cell.number, 10, 1);
    }
}
