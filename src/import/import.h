/* Turns other tools' files into a result. A format's reader writes a journal, as the collector
 * would have, and the usual finalizer does the rest. */
#pragma once

#include "base/clock.h"
#include "finalize/finalize.h"
#include "track/recorder.h"

struct import_options {
    string_vector paths; /* at least one; "-" is standard input */
    const char *program; /* the binary that was profiled, or NULL */
    const char *event;   /* of a perf.data; NULL for its first that measures time */
    uint64_t count_ns;   /* what a count of folded stacks stands for; 0 for the default */
};

struct import_file {
    const char *path; /* for messages */
    struct span content;
    uint64_t modified_ns;
};

/* What a format's reader works on. */
struct import {
    const struct import_options *options;
    const struct finalize_options *finalize;
    const struct import_file *files; /* all of the reader's format */
    size_t file_count;
    struct recorder recorder; /* its origin is 0 */
    /* import_add_sample sums the CPU time. A reader sets what else its file tells, and leaves
     * `time_ns` 0 if it does not tell the elapsed time. */
    struct journal_totals totals;
};

struct import_format {
    const char *name;     /* the value of FACT_IMPORTED_FORMAT */
    const char *suffix;   /* of the result's directory */
    const char *analysis; /* the value of FACT_ANALYSIS */
    bool sums_files;      /* else it gets only one */
    /* By the first bytes, so that a file that is cut short gets its reader's message. */
    bool (*recognizes)(struct span content);
    struct error *(*read)(struct import *import);
};

/* Makes a result in a new directory, named as by result_directory_create. After an error or a fatal
 * signal there is none. The result refers to `*directory`, which the caller frees. */
MUST_USE struct error *import_run(const struct import_options *options,
                                  const struct finalize_options *finalize, const char *template,
                                  char **directory, struct result **result);

/* The step of import_run that reads the files into the recorder's journal. */
MUST_USE struct error *import_write_journal(struct import *import,
                                            const struct import_format *format);

/* For readers. */

/* Writes CPU time at a stack, leaf first, as several rows if one cannot hold it. It may flush. */
MUST_USE struct error *import_add_sample(struct import *import, struct sample sample,
                                         uint64_t weight_ns, const frame_code *frames,
                                         size_t frame_count);
/* Flushes if much has gathered. For a reader that writes other rows itself. */
MUST_USE struct error *import_make_room(struct import *import);
/* Defines thread 1, for a file that tells no threads apart. */
void import_add_sole_thread(struct import *import, const char *name);

/* "PATH is damaged at offset N: CAUSE; REMEDY" */
MUST_USE struct error *import_damage(const struct import_file *file, uint64_t offset,
                                     const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((returns_nonnull));

/* The fuzzers lower the limits on rows, since they would spend their time just below them. */
#ifndef IMPORT_LIMIT_DIVISOR
#define IMPORT_LIMIT_DIVISOR 1
#endif
/* Rows grow with CPU time, so a result holds no more than this. */
#define IMPORT_CPU_LIMIT_S (UINT64_C(10000000) / IMPORT_LIMIT_DIVISOR)
