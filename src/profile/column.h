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
    COLUMN_AMOUNT,   /* bytes or events, likewise */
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
    COLUMN_SIGNED = 1 << 10,  /* its numbers come from cell_signed */
};

/* What a comparison of two results does with a column. */
enum column_match {
    MATCH_NEVER, /* leaves it out */
    MATCH_PART,  /* likewise, and the rows that have a number in it: they are parts of another */
    MATCH_TRAIT, /* shows both values */
    /* Keys, by which rows are matched. Rows of one result with equal keys are added up. */
    MATCH_NAME,
    MATCH_MODULE,  /* which may have been renamed */
    MATCH_PROGRAM, /* a process or thread, which may be named after such a module */
    MATCH_FILE,    /* a source file without its folder, which may have been renamed */
    MATCH_LINE,    /* in that file, which may have moved */
    MATCH_PLACE,   /* a name that may hold FILE:LINE, or an address */
    /* Amounts, which add up and have a difference. */
    MATCH_AMOUNT,
    MATCH_SAMPLED,       /* a sum of samples of CPU time, and so subject to noise */
    MATCH_SAMPLED_TOTAL, /* likewise, with the time of other rows in it */
};

struct column {
    const char *title;
    enum column_type type;
    unsigned flags;
    enum column_match match;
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

static inline bool column_has_whole(const struct column *column) {
    return column->type == COLUMN_TIME || column->type == COLUMN_AMOUNT;
}

static inline bool column_is_key(const struct column *column) {
    return column->match >= MATCH_NAME && column->match < MATCH_AMOUNT;
}

static inline bool column_is_amount(const struct column *column) {
    return column->match >= MATCH_AMOUNT;
}

static inline bool column_is_sampled(const struct column *column) {
    return column->match >= MATCH_SAMPLED;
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

/* Signed numbers are kept with an offset, so that they sort as the others do. */
#define CELL_ZERO (UINT64_C(1) << 63)

static inline union cell cell_signed(int64_t number) {
    return cell_number(CELL_ZERO + (uint64_t)number);
}

static inline uint64_t cell_magnitude(uint64_t number) {
    return number < CELL_ZERO ? CELL_ZERO - number : number - CELL_ZERO;
}
