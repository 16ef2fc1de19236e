/* Where a report goes: standard output, or a file that changes only once the report is whole. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    const char *path;     /* as typed; NULL for standard output */
    char *temporary_path; /* NULL when writing in place */
};

/* Makes a closed pipe and a file size limit show as failed writes, which would otherwise kill
 * Sonde. A launched program would inherit this, so never call it before the launch. */
void output_ignore_signals(void);

/* A `path` of NULL or "-" is standard output. The files of a result are refused. Only one file
 * may be open at a time. */
MUST_USE struct error *output_open(struct output *output, const char *path);
/* Discards a file that was not committed. Accepts a zeroed output. */
void output_deinit(struct output *output);

/* Fails if any write did, unless the reader of a pipe merely stopped reading. */
MUST_USE struct error *output_commit(struct output *output);

/* Opens standard output, writes the text and commits. */
MUST_USE struct error *output_print(const char *text);
