/* Reports: what `sonde report` prints. */
#pragma once

#include "profile/selection.h"
#include "store/result.h"

#include <stdio.h>

enum report_format {
    REPORT_TEXT,
    REPORT_CSV,
    REPORT_JSON,
    REPORT_HTML, /* written by view/html.h, not by report_run */
};

/* How text may look where it is going. */
struct report_style {
    unsigned width; /* of the terminal, in columns; 0 for a file or pipe, where nothing is cut */
    bool color;
    bool unicode; /* the locale is UTF-8 */
};

/* The style that suits a stream, from the terminal, COLUMNS, NO_COLOR, TERM and the locale. */
struct report_style report_style_detect(FILE *stream);

#define REPORT_ALL_ROWS SIZE_MAX

/* Strings are as the user typed them, or NULL. A zeroed request is the summary, as plain text. */
struct report_request {
    const char *report;
    struct selection selection;
    const char *group_by;      /* "KEY,..." */
    const char *sort_column;   /* of --sort-desc or --sort-asc */
    bool sort_ascending;       /* it was --sort-asc */
    const char *source_object; /* "function=NAME" */
    size_t limit;              /* rows; 0 for the format's default, or REPORT_ALL_ROWS */
    bool gprof_style;
    enum report_format format;
    const char *csv_delimiter; /* one character, or "comma", "semicolon", "colon", "tab" */
    struct report_style style;
};

/* Finds the mistakes that show without a result, so that the caller can refuse before it finalizes
 * a result or opens a file. */
MUST_USE struct error *report_check(const struct report_request *request);

/* A name that is not known is an ERROR_USAGE, and then nothing has been written. The caller flushes
 * `out` and checks it for errors. */
MUST_USE struct error *report_run(const struct result *result, const struct report_request *request,
                                  FILE *out);

/* Likewise, into a table that has the caller's own renderer. */
struct table;
MUST_USE struct error *report_fill(const struct result *result,
                                   const struct report_request *request, struct table *table);

/* For help. Each gives the entry at `index`, or one whose name is NULL past the last. */
struct report_topic {
    const char *name, *description;
};
struct report_topic report_describe(size_t index);
struct report_topic report_describe_key(size_t index);

enum report_trait {
    REPORT_TAKES_GROUP_BY = 1 << 0,
    REPORT_TAKES_SORT = 1 << 1,
    REPORT_TAKES_SOURCE_OBJECT = 1 << 2,
    REPORT_RANKS_ROWS = 1 << 3,    /* a limit of N gives its first N rows, and saves work */
    REPORT_OF_MPI_TOTALS = 1 << 4, /* a filter on the function may name one of MPI's */
    REPORT_COMPARES = 1 << 5,      /* its columns say how to match them, as compare.h needs */
};

/* NULL names the summary. */
MUST_USE struct error *report_find(const char *name, size_t *index);
unsigned report_traits(size_t index);
/* Whether the result has the kind of data that the report is about. */
bool report_applies(size_t index, const struct result *result);
