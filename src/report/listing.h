/* Rows in the order of the code, as the source and assembly reports have them. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "report/measure_columns.h"

#define LISTING_COLUMN_LIMIT (6 + 2 * MEASURE_COUNT)

struct listing_row {
    union cell cells[LISTING_COLUMN_LIMIT];

    const char *section; /* for people, or NULL: written above the first row that has it */
    const char *context; /* likewise, within a section */
    struct amount_set amounts;
    struct row_place place;
};

struct listing {
    VECTOR(struct listing_row) rows;
    struct arena arena; /* for the rows' text */
    struct sorting sorting;
    size_t time_column;
    enum measure_id lead;
    struct measure_columns measures;
};

/* Adds the columns, and after them the times. */
MUST_USE struct error *listing_init(struct listing *listing, struct table *table,
                                    const struct report_request *request,
                                    const struct column *columns, size_t column_count,
                                    const struct profile *profile);
void listing_deinit(struct listing *listing);

/* Unless a limit was given, people get long stretches without samples as one remark, which calls
 * the rows `noun`. */
void listing_write(struct listing *listing, struct table *table,
                   const struct report_request *request, const char *noun);
