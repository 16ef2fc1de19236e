/* Rows that a report can read cell by cell, so that they are sorted and limited in one way. */
#pragma once

#include "report/sorting.h"

struct row_source {
    const void *context;
    size_t count;
    union cell (*read)(const void *context, size_t row, size_t column);
    struct row_place (*place)(const void *context, size_t row); /* may be NULL */
};

/* Adds the first `limit` rows to a table that was begun, and returns how many were left out. With
 * `sorting` NULL, they keep their order. */
size_t row_source_add(const struct row_source *source, struct table *table,
                      const struct sorting *sorting, size_t limit);
