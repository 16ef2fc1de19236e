/* The columns in which a table names the keys that it is grouped by. They come first. */
#pragma once

#include "profile/key.h"
#include "report/table.h"

struct key_columns {
    const struct key_field *fields[TABLE_COLUMN_LIMIT];
    size_t count;
};

void key_columns_add(struct key_columns *columns, struct table *table, const struct key_list *keys);
