/* What a report produces. A report adds columns, begins the table, and adds rows, which go straight
 * to a renderer: only text, which has to be aligned, is held back. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "profile/column.h"
#include "report/report.h"

#define TABLE_COLUMN_LIMIT 192 /* a comparison has eight for each measure */

enum row_kind {
    ROW_PLAIN,
    ROW_STRESSED,
    /* Only people get these. They have words in place of cells: */
    ROW_REMARK,  /* about the table itself */
    ROW_CONTEXT, /* a heading over the rows that follow */
    ROW_SECTION, /* likewise, at the left margin */
};

/* The code that a row is about, as far as it is known; a page links rows by it. */
struct row_place {
    uint32_t function, file, line;
};

struct row {
    enum row_kind kind;
    uint32_t depth;
    const union cell *cells; /* one for each column */
    const char *words;
    struct row_place place;
};

struct table;

/* A renderer copies what it keeps. */
struct renderer {
    void (*begin)(struct table *table);
    void (*row)(struct table *table, const struct row *row);
    void (*end)(struct table *table);
};
extern const struct renderer text_renderer, csv_renderer, json_renderer;

struct table {
    const struct renderer *renderer;
    FILE *out; /* NULL for a renderer that needs none */
    struct report_style style;
    char delimiter;
    bool for_people; /* so it should be brief, and may have remarks */

    struct column columns[TABLE_COLUMN_LIMIT];
    size_t column_count;
    struct arena titles;                        /* for those of columns that are no constants */
    uint64_t whole_ns;                          /* what is 100% */
    uint64_t own_wholes_ns[TABLE_COLUMN_LIMIT]; /* unless 0, what is 100% in that column */
    size_t row_count;
    struct buffer title, notes; /* lines for people, above and below */
    struct buffer appendix;     /* finished text for people, after the notes */
    uint32_t focus;             /* the one function that the report is about, or 0 */
    bool begun;
    bool is_full;                /* the renderer takes no more rows */
    struct buffer line, scratch; /* for the renderer, like `state` */
    void *state;
};

/* Gives the delimiter that --csv-delimiter names. */
MUST_USE struct error *table_parse_delimiter(const char *typed, char *delimiter);

MUST_USE struct error *table_init(struct table *table, const struct report_request *request,
                                  FILE *out);
/* Ends the table first, if it was begun. */
void table_deinit(struct table *table);

void table_add_column(struct table *table, struct column column);
/* The column's index, or `column_count` if there is none. */
size_t table_find_column(const struct table *table, const char *title);

void table_begin(struct table *table, uint64_t whole_ns);
/* False once the output fails or is full, so that a long report can stop. */
bool table_add(struct table *table, const struct row *row);
void table_remark(struct table *table, uint32_t depth, const char *format, ...) PRINTF_LIKE(3, 4);

/* Each adds a line for people. */
void table_title(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A note that programs' users get too, on stderr. It starts in lower case, like an error. */
void table_warn(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* For text: writes `table->line` without its trailing spaces, and empties it. */
void table_write_line(struct table *table);
