/* Typed values under a title: what keys say about a row, and what tables are made of. */
#pragma once

#include "base/macros.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_FUNCTION, /* text that may be a long C++ name */
    COLUMN_CODE,     /* a line of source or assembly */
    COLUMN_PATH,     /* text whose end matters most */
    COLUMN_INTEGER,  /* this and the types below are numbers */
    COLUMN_ADDRESS,
    COLUMN_TIME,     /* nanoseconds, as a share of the whole */
    COLUMN_DURATION, /* nanoseconds, by themselves and to full precision */
    COLUMN_REAL,     /* the bits of a double */
};

enum column_flags {
    COLUMN_DETAIL = 1 << 0,   /* for programs: text leaves it out */
    COLUMN_OPTIONAL = 1 << 1, /* text leaves it out where room is short */
    COLUMN_BAR = 1 << 2,      /* text draws its share as a bar */
    COLUMN_TREE = 1 << 3,     /* indented by the row's depth */
    COLUMN_NAMES = 1 << 4,    /* a filter on its key may give this value */
    COLUMN_SPARSE = 1 << 5,   /* text leaves it out if it is blank in every row */
    COLUMN_BARE = 1 << 6,     /* a time without its share */
    COLUMN_EARLY = 1 << 7,    /* text puts it right after the times */
    COLUMN_IN_BYTES = 1 << 8, /* an integer that text gives in KiB, MiB and so on */
    COLUMN_VITAL = 1 << 9,    /* text cuts it no sooner than the name of a function */
};

struct column {
    const char *title;
    enum column_type type;
    unsigned flags;
};

/* The column's type tells which member counts. */
union cell {
    const char *text;
    uint64_t number;
};
#define CELL_BLANK UINT64_MAX /* in place of a number */

static inline bool column_is_number(const struct column *column) {
    return column->type >= COLUMN_INTEGER;
}

static inline union cell cell_text(const char *text) {
    return (union cell){.text = text};
}

static inline union cell cell_number(uint64_t number) {
    return (union cell){.number = number};
}

/* For numbers where 0 stands for "none". */
static inline union cell cell_nonzero(uint64_t number) {
    return cell_number(number ? number : CELL_BLANK);
}
