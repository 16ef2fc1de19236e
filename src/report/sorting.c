#include "report/sorting.h"

#include "profile/lookup.h"

#include <string.h>

struct error *sorting_init(struct sorting *sorting, const struct table *table,
                           const struct report_request *request, const char *usual_title) {
    const char *titles[TABLE_COLUMN_LIMIT];
    for (size_t i = 0; i < table->column_count; i++)
        titles[i] = table->columns[i].title;
    *sorting = (struct sorting){.ascending = request->sort_column && request->sort_ascending};
    TRY(lookup_name("column", request->sort_column ? request->sort_column : usual_title, titles,
                    table->column_count, &sorting->index));
    sorting->column = &table->columns[sorting->index];
    return NULL;
}

int sorting_compare(const struct sorting *sorting, union cell left, union cell right) {
    int order;
    if (!column_is_number(sorting->column))
        order = strcmp(left.text, right.text);
    else if (left.number == CELL_BLANK || right.number == CELL_BLANK)
        return COMPARE(left.number, right.number);
    else
        order = COMPARE(left.number, right.number);
    return sorting->ascending ? order : -order;
}

struct sort_job {
    const struct sorting *sorting;
    const union cell *cells;
};

static int compare_indexes(const void *left, const void *right, void *context) {
    const struct sort_job *job = context;
    uint32_t first = *(const uint32_t *)left;
    uint32_t second = *(const uint32_t *)right;
    int order = sorting_compare(job->sorting, job->cells[first], job->cells[second]);
    return order ? order : COMPARE(first, second);
}

uint32_t *sorting_order(const struct sorting *sorting, const union cell *cells, size_t count) {
    uint32_t *order = memory_allocate(count, sizeof(*order));
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), compare_indexes, &(struct sort_job){sorting, cells});
    return order;
}
