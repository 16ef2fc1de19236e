/* Where the rows of a table go on a terminal: the shape of its tree, and the columns' widths. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "report/table.h"

#define TEXT_GAP 2         /* between columns */
#define TEXT_SHARE_WIDTH 7 /* " 100.0%" */

/* A row with its text made printable. */
struct text_row {
    struct row row;
    uint32_t level;    /* of indentation */
    bool opens_level;  /* it is indented further than its parent */
    bool has_follower; /* a later row has the same parent */
};
typedef VECTOR(struct text_row) text_row_vector;

struct text_column {
    const struct column *column;
    size_t index; /* of its cell */
    size_t width; /* of the value alone */
    bool shows_share, is_blank;
    size_t bar_width;
    uint64_t largest_ns;
};

struct text_layout {
    struct text_column columns[TABLE_COLUMN_LIMIT]; /* times come first */
    size_t column_count;
    bool flattened;     /* an only child is not indented, because the tree is deep */
    size_t level_limit; /* indentation starts over past this level */
};

void text_layout_init(struct text_layout *layout, const struct table *table, text_row_vector *rows);

/* With its share and bar. */
size_t text_column_width(const struct text_column *column);

/* Writes a cell of a number column as people read it. */
void text_format_number(char *text, size_t size, const struct column *column, uint64_t number);
