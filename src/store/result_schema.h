/* Describes the tables of struct result, so that one piece of code saves, loads and checks all. */
#pragma once

#include "store/result.h"

#define TABLE_ROW_LIMIT (UINT32_C(1) << 28)

enum field_type {
    FIELD_U32,
    FIELD_U64,
    FIELD_TEXT
};

enum field_rule {
    FIELD_ANY,
    FIELD_REQUIRED, /* an id that is never 0 */
    FIELD_EARLIER,  /* an id below the row's own */
};

struct field {
    const char *name;
    size_t offset;
    const char *refers_to; /* the table of which it is an id, or NULL */
    enum field_rule rule;
    enum field_type type;
};

struct table_schema {
    const char *name;
    size_t vector_offset, row_size;
    bool packed; /* stored as one blob a column: it is large, and all numbers */
    const struct field *fields;
    size_t field_count;
};

extern const struct table_schema result_tables[];
extern const size_t result_table_count;

struct __attribute__((may_alias)) table_rows {
    char *items;
    size_t count, capacity;
};
struct table_rows *result_rows(struct result *result, const struct table_schema *table);

static inline void *field_in(const struct table_rows *rows, const struct table_schema *table,
                             const struct field *field, size_t row) {
    return rows->items + row * table->row_size + field->offset;
}

/* The name of a table that breaks a rule, or NULL. */
const char *result_find_broken_table(struct result *result);
