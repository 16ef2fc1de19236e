#include "base/text.h"
#include "report/shorten.h"
#include "report/terminal.h"
#include "report/text_layout.h"

#include <string.h>

#define HOT_SHARE 0.2
#define WARM_SHARE 0.05

struct page {
    struct arena arena;
    text_row_vector rows;
    struct text_layout layout;
    VECTOR(bool) trunks; /* by level: a later row branches off there */
};

static void text_begin(struct table *table) {
    table->state = memory_allocate(1, sizeof(struct page));
}

static const char *keep_printable(struct table *table, const char *text) {
    struct page *page = table->state;
    table->scratch.size = 0;
    text_append_printable(&table->scratch, text);
    return arena_copy_string(&page->arena, buffer_text(&table->scratch));
}

static void text_row(struct table *table, const struct row *row) {
    struct page *page = table->state;
    struct text_row kept = {{row->kind, row->depth}};
    if (row->cells) {
        union cell *cells = arena_allocate(&page->arena, table->column_count * sizeof(*cells));
        for (size_t i = 0; i < table->column_count; i++) {
            if (column_is_number(&table->columns[i]))
                cells[i] = row->cells[i];
            else if (!(table->columns[i].flags & COLUMN_DETAIL))
                cells[i].text = keep_printable(table, row->cells[i].text);
        }
        kept.row.cells = cells;
    } else {
        kept.row.words = keep_printable(table, row->words);
    }
    vector_push(&page->rows, kept);
}

static void append_padding(struct table *table, size_t width, size_t used) {
    terminal_repeat(&table->line, " ", width > used ? width - used : 0);
}

static void append_left(struct table *table, const char *text, enum column_type type, enum ink ink,
                        size_t width) {
    table->scratch.size = 0;
    shorten_append(&table->scratch, text, type, table->style.width ? width : SIZE_MAX,
                   terminal_glyphs(&table->style)->ellipsis);
    const char *shown = buffer_text(&table->scratch);
    terminal_append(&table->line, &table->style, ink, shown);
    append_padding(table, width, terminal_width(shown));
}

static void append_right(struct table *table, const char *text, enum ink ink, size_t width) {
    append_padding(table, width, terminal_width(text));
    terminal_append(&table->line, &table->style, ink, text);
}

static void append_number(struct table *table, const struct text_column *column, uint64_t number,
                          enum ink ink) {
    char text[32];
    text_format_number(text, sizeof(text), column->column, number);
    if (!*text) {
        append_padding(table, text_column_width(column), 0);
        return;
    }
    append_right(table, text, column->column->type == COLUMN_ADDRESS ? INK_DIM : ink,
                 column->width);
    uint64_t own_whole_ns = table->own_wholes_ns[column->index];
    double share = (double)number / (double)MAX(own_whole_ns ? own_whole_ns : table->whole_ns, 1);
    if (column->shows_share) {
        snprintf(text, sizeof(text), "%.1f%%", 100 * share);
        append_right(table, text, column->column->flags & COLUMN_BAR ? ink : INK_DIM,
                     TEXT_SHARE_WIDTH);
    }
    if (column->bar_width) {
        enum ink heat = share >= HOT_SHARE ? INK_RED : share >= WARM_SHARE ? INK_YELLOW : INK_GREEN;
        append_padding(table, 1, 0);
        terminal_append_bar(&table->line, &table->style, heat,
                            (double)number / (double)column->largest_ns, column->bar_width);
    }
}

/* Returns the columns that it took. */
static size_t append_guides(struct table *table, const struct text_row *row) {
    struct page *page = table->state;
    const struct glyphs *glyphs = terminal_glyphs(&table->style);
    if (!row->level)
        return 0;
    vector_resize(&page->trunks, row->level + 1);
    if (row->opens_level)
        page->trunks.items[row->level] = row->has_follower;
    table->scratch.size = 0;
    size_t period = page->layout.level_limit;
    size_t skipped = (row->level - 1) / period * period;
    if (skipped)
        buffer_format(&table->scratch, "[%zu]", skipped);
    for (size_t level = skipped + 1; level <= row->level; level++) {
        bool continues = page->trunks.items[level];
        if (level == row->level && row->opens_level)
            buffer_append_text(&table->scratch, continues ? glyphs->branch : glyphs->last_branch);
        else
            buffer_append_text(&table->scratch, continues ? glyphs->trunk : "  ");
    }
    terminal_append(&table->line, &table->style, INK_DIM, buffer_text(&table->scratch));
    return terminal_width(buffer_text(&table->scratch));
}

static void write_words(struct table *table, const struct text_row *row) {
    const struct text_layout *layout = &((struct page *)table->state)->layout;
    size_t used = 0;
    for (size_t i = 0; row->row.kind != ROW_SECTION && i < layout->column_count; i++)
        if (column_has_whole(layout->columns[i].column))
            used += text_column_width(&layout->columns[i]) + TEXT_GAP;
    append_padding(table, used, 0);
    used += append_guides(table, row);
    append_left(table, row->row.words, COLUMN_TEXT,
                row->row.kind == ROW_REMARK ? INK_DIM : INK_CYAN,
                table->style.width > used ? table->style.width - used : 0);
    table_write_line(table);
}

static void write_cells(struct table *table, const struct text_row *row) {
    const struct text_layout *layout = &((struct page *)table->state)->layout;
    enum ink ink = row->row.kind == ROW_STRESSED ? INK_BOLD : INK_PLAIN;
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct text_column *column = &layout->columns[i];
        union cell cell = row->row.cells[column->index];
        unsigned flags = column->column->flags;
        if (column_is_number(column->column)) {
            append_number(table, column, cell.number, ink);
        } else {
            size_t used = flags & COLUMN_TREE ? append_guides(table, row) : 0;
            append_left(table, cell.text, column->column->type,
                        flags & COLUMN_OPTIONAL ? INK_DIM : ink,
                        column->width > used ? column->width - used : 0);
        }
        append_padding(table, TEXT_GAP, 0);
    }
    table_write_line(table);
}

static void write_header(struct table *table, const struct text_layout *layout) {
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct text_column *column = &layout->columns[i];
        if (column_is_number(column->column))
            append_right(table, column->column->title, INK_BOLD, column->width);
        else
            append_left(table, column->column->title, COLUMN_TEXT, INK_BOLD, column->width);
        append_padding(table, text_column_width(column) + TEXT_GAP, column->width);
    }
    table_write_line(table);
    table->scratch.size = 0;
    for (size_t i = 0; i < layout->column_count; i++) {
        terminal_repeat(&table->scratch, " ", i ? TEXT_GAP : 0);
        terminal_repeat(&table->scratch, terminal_glyphs(&table->style)->rule,
                        text_column_width(&layout->columns[i]));
    }
    terminal_append(&table->line, &table->style, INK_DIM, buffer_text(&table->scratch));
    table_write_line(table);
}

static void write_paragraphs(struct table *table, struct buffer *paragraphs, enum ink first_ink,
                             enum ink later_ink) {
    enum ink ink = first_ink;
    char *rest = NULL;
    for (char *text = strtok_r(buffer_text(paragraphs), "\n", &rest); text;
         text = strtok_r(NULL, "\n", &rest)) {
        terminal_append_wrapped(&table->line, &table->style, ink, 0, text);
        table->line.size--;
        table_write_line(table);
        ink = later_ink;
    }
}

static void write_rows(struct table *table) {
    struct page *page = table->state;
    text_layout_init(&page->layout, table, &page->rows);
    if (table->title.size) {
        write_paragraphs(table, &table->title, INK_BOLD, INK_PLAIN);
        table_write_line(table);
    }
    write_header(table, &page->layout);
    VECTOR_FOR_EACH (row, &page->rows) {
        if (row->row.cells)
            write_cells(table, row);
        else
            write_words(table, row);
    }
    if (page->layout.flattened)
        table_note(table, "A row directly under another, with no branch, is its only child.");
    if (table->notes.size)
        table_write_line(table);
}

static void text_end(struct table *table) {
    struct page *page = table->state;
    if (table->row_count)
        write_rows(table);
    enum ink ink = table->row_count ? INK_DIM : INK_PLAIN;
    write_paragraphs(table, &table->notes, ink, ink);
    fputs(buffer_text(&table->appendix), table->out);
    arena_deinit(&page->arena);
    vector_deinit(&page->rows);
    vector_deinit(&page->trunks);
    free(page);
}

const struct renderer text_renderer = {text_begin, text_row, text_end};
