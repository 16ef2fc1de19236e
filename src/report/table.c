#include "report/table.h"

#include "base/notice.h"
#include "base/text.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

struct error *table_parse_delimiter(const char *typed, char *delimiter) {
    static const struct {
        const char *name;
        char character;
    } names[] = {{"comma", ','}, {"semicolon", ';'}, {"colon", ':'}, {"tab", '\t'}, {"\\t", '\t'}};
    *delimiter = ',';
    if (!typed)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(typed, names[i].name) == 0) {
            *delimiter = names[i].character;
            return NULL;
        }
    }
    bool usable = ispunct((unsigned char)*typed) || *typed == '\t' || *typed == ' ';
    if (!usable || typed[1] || strchr("\"'.", *typed))
        return error_usage("'%s' cannot separate CSV cells; give comma, semicolon, colon, tab, or "
                           "one punctuation mark other than a quote or a full stop",
                           typed);
    *delimiter = *typed;
    return NULL;
}

struct error *table_init(struct table *table, const struct report_request *request, FILE *out) {
    static const struct renderer *const renderers[] = {[REPORT_TEXT] = &text_renderer,
                                                       [REPORT_CSV] = &csv_renderer,
                                                       [REPORT_JSON] = &json_renderer};
    *table = (struct table){
        .renderer = renderers[request->format],
        .out = out,
        .style = request->style,
        .for_people = request->format == REPORT_TEXT,
    };
    return table_parse_delimiter(request->csv_delimiter, &table->delimiter);
}

void table_deinit(struct table *table) {
    if (table->begun)
        table->renderer->end(table);
    arena_deinit(&table->titles);
    buffer_deinit(&table->title);
    buffer_deinit(&table->notes);
    buffer_deinit(&table->appendix);
    buffer_deinit(&table->line);
    buffer_deinit(&table->scratch);
    *table = (struct table){0};
}

void table_add_column(struct table *table, struct column column) {
    assert(table->column_count < TABLE_COLUMN_LIMIT);
    table->columns[table->column_count++] = column;
}

size_t table_find_column(const struct table *table, const char *title) {
    size_t index = 0;
    while (index < table->column_count && strcmp(table->columns[index].title, title) != 0)
        index++;
    return index;
}

void table_begin(struct table *table, uint64_t whole_ns) {
    table->whole_ns = whole_ns;
    table->begun = true;
    table->renderer->begin(table);
}

bool table_add(struct table *table, const struct row *row) {
    if (row->cells || table->for_people) {
        table->renderer->row(table, row);
        table->row_count += row->cells != NULL;
    }
    return !table->is_full && !(table->out && ferror(table->out));
}

void table_remark(struct table *table, uint32_t depth, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *words = memory_format_list(format, arguments);
    va_end(arguments);
    table_add(table, &(struct row){.kind = ROW_REMARK, .depth = depth, .words = words});
}

static void append_line(struct buffer *lines, const char *text, const char *ending) {
    text_append_printable(lines, text);
    buffer_append_text(lines, ending);
}

void table_title(struct table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    append_line(&table->title, text, "\n");
}

void table_note(struct table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    append_line(&table->notes, text, "\n");
}

void table_warn(struct table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    if (table->for_people) {
        text[0] = (char)toupper((unsigned char)text[0]);
        append_line(&table->notes, text, ".\n");
    } else {
        notice("%s", text);
    }
}

void table_write_line(struct table *table) {
    struct buffer *line = &table->line;
    while (line->size && line->bytes[line->size - 1] == ' ')
        line->size--;
    buffer_append_text(line, "\n");
    fwrite(line->bytes, 1, line->size, table->out);
    line->size = 0;
}
