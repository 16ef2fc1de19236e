/* A table in memory, which is sorted, cut and written in the way of VTune's reports. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"
#include "profile/column.h"

#include <stdio.h>

struct grid_column {
    struct column column;
    bool is_percent; /* of the grid's whole */
    bool is_hidden;
};

struct grid_row {
    const union cell *cells;
    uint32_t depth;
    size_t position; /* among the rows, as they were added */
};

struct grid_order {
    size_t column;
    bool ascending;
};

/* A zeroed grid is empty. */
struct vtune_grid {
    struct arena arena;
    VECTOR(struct grid_column) columns;
    VECTOR(struct grid_row) rows;
    VECTOR(struct grid_order) orders;
    uint64_t whole_ns;
};

void vtune_grid_deinit(struct vtune_grid *grid);

/* These copy the title and the texts. */
void vtune_grid_add_column(struct vtune_grid *grid, struct column column, bool is_percent);
void vtune_grid_add_row(struct vtune_grid *grid, const union cell *cells, uint32_t depth);

/* Sorts by one more column, which decides only where the earlier ones are equal. */
MUST_USE struct error *vtune_grid_sort(struct vtune_grid *grid, const char *title, bool ascending);
/* Keeps the first column, and those whose titles hold one of the parts. */
MUST_USE struct error *vtune_grid_choose(struct vtune_grid *grid, const string_vector *parts);

/* As CSV, or with a `delimiter` of NULL as aligned text. */
void vtune_grid_write(const struct vtune_grid *grid, const char *delimiter, FILE *out);

/* A number or text, as that writes it but for the quotes. */
void vtune_grid_format(struct buffer *out, const struct column *column, union cell cell,
                       bool is_csv);
