/* Any report, through a renderer that keeps one page of its rows. */
#include "report/cell_format.h"
#include "report/compare.h"
#include "report/definitions.h"
#include "view/functions.h"

#include <ctype.h>
#include <string.h>

#define NOTE_LIMIT 16

struct page_writer {
    const struct result *result;
    struct buffer *json;
    struct page page;
    size_t self_column, total_column;
    size_t hottest_row;
    struct amounts hottest;
};

static void put_column(struct buffer *json, const struct table *table, size_t index) {
    static const char *const types[] = {
        [COLUMN_TEXT] = "text",    [COLUMN_FUNCTION] = "function", [COLUMN_CODE] = "code",
        [COLUMN_PATH] = "path",    [COLUMN_INTEGER] = "integer",   [COLUMN_ADDRESS] = "address",
        [COLUMN_TIME] = "time",    [COLUMN_DURATION] = "duration", [COLUMN_REAL] = "real",
        [COLUMN_AMOUNT] = "amount"};
    const struct column *column = &table->columns[index];
    json_open(json, NULL, '{');
    json_put_text(json, "title", column->title);
    json_put_text(json, "type", types[column->type]);
    json_put_flag(json, "detail", column->flags & COLUMN_DETAIL);
    json_put_flag(json, "optional", column->flags & COLUMN_OPTIONAL);
    json_put_flag(json, "bar", column->flags & COLUMN_BAR);

    json_put_flag(json, "tree", column->flags & COLUMN_TREE);
    if (column->flags & COLUMN_IN_BYTES)
        json_put_flag(json, "in_bytes", true);
    if (column->type == COLUMN_AMOUNT)
        json_put_integer(json, "whole", (int64_t)table->own_wholes_ns[index]);
    if (column->type == COLUMN_TIME)
        json_put_seconds(json, "whole_s",
                         table->own_wholes_ns[index] ? table->own_wholes_ns[index]
                                                     : table->whole_ns);
    json_close(json, '}');
}

static void page_begin(struct table *table) {
    struct page_writer *writer = table->state;
    writer->self_column = table_find_column(table, TITLE_SELF);
    writer->total_column = table_find_column(table, TITLE_TOTAL);
    json_open(writer->json, "columns", '[');
    for (size_t i = 0; i < table->column_count; i++)
        put_column(writer->json, table, i);
    json_close(writer->json, ']');
    json_open(writer->json, "rows", '[');
}

static bool is_blank(const struct column *column, union cell cell) {
    return cell.number == CELL_BLANK ||
           (column->type == COLUMN_REAL && !__builtin_isfinite(real_from_bits(cell.number)));
}

static void put_cell(struct buffer *json, const struct column *column, union cell cell) {
    if (!column_is_number(column)) {
        json_put_text(json, NULL, cell.text);
    } else if (is_blank(column, cell)) {
        json_put_null(json, NULL);
    } else {
        const char *quote = column->type == COLUMN_ADDRESS ? "\"" : "";
        json_put_key(json, NULL);
        buffer_append_text(json, quote);
        cell_format(json, column, cell, 0);
        buffer_append_text(json, quote);
    }
}

static void put_row(const struct page_writer *writer, const struct table *table,
                    const struct row *row) {
    struct buffer *json = writer->json;
    json_open(json, NULL, '{');
    json_open(json, "cells", '[');
    for (size_t i = 0; i < table->column_count; i++)
        put_cell(json, &table->columns[i], row->cells[i]);
    json_close(json, ']');
    json_put_integer(json, "depth", row->depth);
    json_put_flag(json, "stressed", row->kind == ROW_STRESSED);
    if (row->place.function) {
        json_put_integer(json, "function", row->place.function);
        functions_put_source_object(json, writer->result, row->place.function);
    }
    if (row->place.line) {
        json_put_key(json, "place");
        buffer_format(json, "\"%u:%u\"", row->place.file, row->place.line);
    }
    json_close(json, '}');
}

static void consider_heat(struct page_writer *writer, const struct table *table,
                          const struct row *row) {
    if (writer->self_column == table->column_count || writer->total_column == table->column_count)
        return;
    struct amounts times = {row->cells[writer->self_column].number,
                            row->cells[writer->total_column].number};
    if (times.self_ns > writer->hottest.self_ns ||
        (times.self_ns == writer->hottest.self_ns && times.total_ns > writer->hottest.total_ns)) {
        writer->hottest = times;
        writer->hottest_row = table->row_count;
    }
}

static void page_row(struct table *table, const struct row *row) {
    struct page_writer *writer = table->state;
    consider_heat(writer, table, row);
    if (table->row_count < writer->page.offset)
        return;
    table->is_full = table->row_count - writer->page.offset >= writer->page.limit ||
                     writer->json->size >= QUERY_SIZE_BUDGET;
    if (!table->is_full)
        put_row(writer, table, row);
}

static void page_end(struct table *table) {
    (void)table;
}

/* What a note says about the command line's --limit does not hold for pages. */
static void put_notes(struct buffer *json, struct buffer *lines, const char *ending) {
    char *rest = NULL;
    size_t count = 0;
    for (char *line = strtok_r(buffer_text(lines), "\n", &rest); line && count < NOTE_LIMIT;
         line = strtok_r(NULL, "\n", &rest), count++) {
        *line = (char)toupper((unsigned char)*line);
        AUTO_FREE char *note =
            memory_format("%s%s", line, strchr(".?", line[strlen(line) - 1]) ? "" : ending);
        if (!strstr(note, "--limit"))
            json_put_cut_text(json, NULL, note, JSON_TEXT_LIMIT / 2);
    }
}

static void put_ending(struct query *query, struct table *table, struct buffer *json) {
    const struct page_writer *writer = table->state;
    json_close(json, ']');
    json_put_flag(json, "has_more", table->is_full);
    json_open(json, "notes", '[');
    put_notes(json, &query->warnings, ".");
    put_notes(json, &table->notes, "");
    json_close(json, ']');
    if (!table->focus)
        return;
    json_open(json, "function", '{');
    functions_put_identity(json, query->result, table->focus, JSON_TEXT_LIMIT);
    json_close(json, '}');
    if (writer->hottest.total_ns)
        json_put_integer(json, "hottest_row", (int64_t)writer->hottest_row);
}

static struct error *read_request(const struct query *query, struct page page,
                                  struct report_request *request) {
    const char *down = query_text(query, "sort-desc"), *up = query_text(query, "sort-asc");
    if (down && up)
        return error_usage("rows are sorted by one column; keep either '%s' or '%s'", down, up);
    *request = (struct report_request){
        .report = query_text(query, "report"),
        .selection = query->selection,
        .group_by = query_text(query, "group-by"),
        .sort_column = up ? up : down,
        .sort_ascending = up,
        .source_object = query_text(query, "source-object"),
        .format = REPORT_CSV,
    };
    size_t index = 0;
    TRY(report_find(request->report, &index));
    if (report_traits(index) & REPORT_RANKS_ROWS)
        request->limit = page.offset + page.limit + 1;
    return NULL;
}

/* `pair` is NULL for one result. */
static struct error *write_page(struct query *query, const struct result *const *pair,
                                struct buffer *json) {
    static const struct renderer renderer = {page_begin, page_row, page_end};
    struct page_writer writer = {query->result, json};
    TRY(query_page(query, &writer.page));
    struct report_request request;
    TRY(read_request(query, writer.page, &request));
    CLEANUP(table_deinit) struct table table = {&renderer, .state = &writer};
    json_open(json, NULL, '{');
    TRY(pair ? compare_fill(pair, &request, &table) : report_fill(query->result, &request, &table));
    if (!table.begun)
        table_begin(&table, 0);
    put_ending(query, &table, json);
    json_close(json, '}');
    return NULL;
}

struct error *report_view(struct query *query, struct buffer *json) {
    return write_page(query, NULL, json);
}

struct error *compare_view(struct query *query, struct buffer *json) {
    const struct result *pair[2];
    TRY(query_pair(query, pair));
    return write_page(query, pair, json);
}
