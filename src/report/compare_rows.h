/* One report of two results, with its rows matched as its columns declare (enum column_match). */
#pragma once

#include "profile/tree_walk.h"
#include "report/compare_names.h"
#include "report/table.h"

#define COMPARE_ROW_LIMIT 4000000
/* A difference is noise up to this many of its standard deviations. */
#define COMPARE_NOISE_DEVIATIONS 3

/* A key has one value, in the second side. */
struct compared_cell {
    union cell sides[2];
    double variance; /* of a sampled amount's difference */
};

struct compared_row {
    uint32_t parent, depth;
    uint32_t key; /* equal in rows of a tree that have the same names */
    bool is_in[2];
};

/* Row 0 stands above the others, and has the sums of the rows of depth 0. A parent's id is below
 * its child's. A row that a result lacks has amounts of 0 there. */
struct comparison {
    const struct result *results[2];
    struct column columns[TABLE_COLUMN_LIMIT];
    bool is_shared[TABLE_COLUMN_LIMIT]; /* both results have the column */
    size_t column_count;
    size_t lead; /* the amount that the report is about */
    bool is_tree;
    VECTOR(struct compared_row) rows;
    VECTOR(struct compared_cell) cells;
    struct interner warnings;
    struct compare_names names;
    struct interner texts, keys;
    struct map children; /* by parent and key */
};

/* As report_fill. */
typedef struct error *compare_source(const struct result *result,
                                     const struct report_request *request, struct table *table);

/* Takes all rows, whatever the request's limit and order. Release it even if this fails. */
MUST_USE struct error *comparison_init(struct comparison *comparison,
                                       const struct result *const results[2],
                                       const struct report_request *request,
                                       compare_source *source);
void comparison_deinit(struct comparison *comparison);

static inline struct compared_cell *comparison_cell(const struct comparison *comparison, size_t row,
                                                    size_t column) {
    return &comparison->cells.items[row * comparison->column_count + column];
}

/* The column's index, or `column_count` if there is none. */
size_t comparison_find_column(const struct comparison *comparison, const char *title);

static inline bool compared_is_blank(const struct compared_cell *cell) {
    return cell->sides[0].number == CELL_BLANK || cell->sides[1].number == CELL_BLANK;
}

/* The second amount less the first, or 0 if either is blank. */
static inline int64_t compared_growth(const struct compared_cell *cell) {
    return compared_is_blank(cell) ? 0 : (int64_t)(cell->sides[1].number - cell->sides[0].number);
}

/* Whether the amounts differ by more than so many standard deviations of sampling noise. */
static inline bool compared_differs(const struct compared_cell *cell, double deviations) {
    double growth = (double)compared_growth(cell);
    return growth * growth > deviations * deviations * cell->variance;
}
