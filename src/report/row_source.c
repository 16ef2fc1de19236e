#include "report/row_source.h"

static uint32_t *order_rows(const struct row_source *source, const struct sorting *sorting) {
    AUTO_FREE union cell *cells = memory_allocate(source->count, sizeof *cells);
    for (size_t row = 0; row < source->count; row++)
        cells[row] = source->read(source->context, row, sorting->index);
    return sorting_order(sorting, cells, source->count);
}

size_t row_source_add(const struct row_source *source, struct table *table,
                      const struct sorting *sorting, size_t limit) {
    AUTO_FREE uint32_t *order = sorting ? order_rows(source, sorting) : NULL;
    size_t shown = MIN(source->count, limit);
    for (size_t i = 0; i < shown; i++) {
        size_t index = order ? order[i] : i;
        union cell cells[TABLE_COLUMN_LIMIT];
        for (size_t column = 0; column < table->column_count; column++)
            cells[column] = source->read(source->context, index, column);
        struct row row = {.cells = cells};
        if (source->place)
            row.place = source->place(source->context, index);
        if (!table_add(table, &row))
            break;
    }
    return source->count - shown;
}
