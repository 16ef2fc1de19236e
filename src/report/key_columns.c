#include "report/key_columns.h"

static void add_field(struct key_columns *columns, struct table *table,
                      const struct key_field *field) {
    size_t index = table_find_column(table, field->column.title);
    if (index == table->column_count) {
        table_add_column(table, field->column);
        columns->fields[columns->count++] = field;
        return;
    }
    /* A key that the user asked for wins over another key's aside of the same title. */
    unsigned aside = COLUMN_DETAIL | COLUMN_OPTIONAL;
    if (table->columns[index].flags & aside && !(field->column.flags & aside)) {
        table->columns[index] = field->column;
        columns->fields[index] = field;
    }
}

void key_columns_add(struct key_columns *columns, struct table *table,
                     const struct key_list *keys) {
    for (size_t i = 0; i < keys->count; i++)
        for (size_t j = 0; j < KEY_FIELD_LIMIT && keys->keys[i]->fields[j].column.title; j++)
            add_field(columns, table, &keys->keys[i]->fields[j]);
}
