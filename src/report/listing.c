#include "report/listing.h"

#include "report/definitions.h"
#include "report/row_source.h"
#include "report/terminal.h"

#define CONTEXT_ROWS 4 /* kept on each side of a row with time */
#define SHORTEST_GAP 8
#define STRESSED_PART 10 /* a row with a tenth of the listing's own time stands out */

struct error *listing_init(struct listing *listing, struct table *table,
                           const struct report_request *request, const struct column *columns,
                           size_t column_count, const struct profile *profile) {
    *listing = (struct listing){.time_column = column_count, .lead = profile->lead};
    for (size_t i = 0; i < column_count; i++)
        table_add_column(table, columns[i]);
    table_add_column(table, (struct column){TITLE_SELF, COLUMN_TIME, COLUMN_BAR});
    table_add_column(table, (struct column){TITLE_TOTAL, COLUMN_TIME});
    listing->measures = measure_columns_add(table, profile, SIDE_TOTAL);
    return sorting_init(&listing->sorting, table, request,
                        table->columns[listing->measures.lead].title);
}

void listing_deinit(struct listing *listing) {
    vector_deinit(&listing->rows);
    arena_deinit(&listing->arena);
}

static union cell read_cell(const void *context, size_t row, size_t column) {
    return ((const struct listing *)context)->rows.items[row].cells[column];
}

static struct row_place read_place(const void *context, size_t row) {
    return ((const struct listing *)context)->rows.items[row].place;
}

static struct amounts lead_of(const struct listing *listing, const struct listing_row *row) {
    return row->amounts.of[listing->lead];
}

static bool has_time(const struct listing_row *row) {
    uint64_t any_ns = 0;
    for (size_t id = 0; id < MEASURE_COUNT; id++)
        any_ns |= row->amounts.of[id].total_ns;
    return any_ns;
}

/* The number of rows from `start` on that are far from any row with time. */
static size_t gap_at(const struct listing *listing, size_t start) {
    size_t next = start > CONTEXT_ROWS ? start - CONTEXT_ROWS : 0;
    while (next < listing->rows.count && !has_time(&listing->rows.items[next]))
        next++;
    if (next == listing->rows.count)
        return next - start;
    return next > start + CONTEXT_ROWS ? next - start - CONTEXT_ROWS : 0;
}

static void write_heading(struct table *table, const char *words, const char **current) {
    if (words && words != *current)
        table_add(table, &(struct row){.kind = ROW_CONTEXT, .words = words});
    *current = words;
}

static void write_in_order(const struct listing *listing, struct table *table, size_t limit,
                           const char *gap_noun) {
    uint64_t own_ns = 0;
    VECTOR_FOR_EACH (row, &listing->rows)
        own_ns += lead_of(listing, row).self_ns;
    const char *section = NULL;
    const char *context = NULL;
    bool skipped = false;
    for (size_t i = 0; i < MIN(listing->rows.count, limit); i++) {
        size_t gap = gap_noun && i >= CONTEXT_ROWS ? gap_at(listing, i) : 0;
        if (gap >= SHORTEST_GAP) {
            table_remark(table, 0, "%s %zu %s without samples",
                         terminal_glyphs(&table->style)->ellipsis, gap, gap_noun);
            i += gap - 1;
            context = NULL;
            skipped = true;
            continue;
        }
        const struct listing_row *row = &listing->rows.items[i];
        write_heading(table, row->section, &section);
        write_heading(table, row->context, &context);
        uint64_t self_ns = lead_of(listing, row).self_ns;
        bool stressed = self_ns && self_ns >= own_ns / STRESSED_PART;
        table_add(table, &(struct row){stressed ? ROW_STRESSED : ROW_PLAIN, 0, row->cells,
                                       .place = row->place});
    }
    if (skipped)
        table_note(table, "--limit all shows the %s without samples too.", gap_noun);
}

/* Code needs the room, so a time column that adds nothing makes way. */
static void hide_idle_column(const struct listing *listing, struct table *table) {
    bool runs = false;
    bool calls = false;
    VECTOR_FOR_EACH (row, &listing->rows) {
        struct amounts lead = lead_of(listing, row);
        runs |= lead.self_ns != 0;
        calls |= lead.total_ns != lead.self_ns;
    }
    struct column *times = &table->columns[listing->measures.lead];
    if (!calls) {
        times[1].flags |= COLUMN_DETAIL;
    } else if (!runs) {
        times[0].flags |= COLUMN_DETAIL;
        times[1].flags |= COLUMN_BAR;
    }
}

void listing_write(struct listing *listing, struct table *table,
                   const struct report_request *request, const char *noun) {
    VECTOR_FOR_EACH (row, &listing->rows) {
        row->cells[listing->time_column] = cell_number(row->amounts.of[MEASURE_CPU].self_ns);
        row->cells[listing->time_column + 1] = cell_number(row->amounts.of[MEASURE_CPU].total_ns);
        const struct measure_columns *measures = &listing->measures;
        for (size_t index = measures->first; index < table->column_count; index++)
            row->cells[index] = measure_columns_cell(
                measures, index, row->amounts.of[measure_columns_id(measures, index)]);
    }
    hide_idle_column(listing, table);
    size_t limit = report_limit(request, REPORT_ALL_ROWS);
    if (request->sort_column)
        row_source_add(&(struct row_source){listing, listing->rows.count, read_cell, read_place},
                       table, &listing->sorting, limit);
    else
        write_in_order(listing, table, limit, table->for_people && !request->limit ? noun : NULL);
    report_note_more_rows(table, listing->rows.count - MIN(listing->rows.count, limit));
}
