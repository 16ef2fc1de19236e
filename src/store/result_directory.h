/* The result directory: its name, its manifest and the files in it. */
#pragma once

#include "base/error.h"

#define RESULT_DEFAULT_TEMPLATE "r@@@{at}"
#define RESULT_MANIFEST_NAME "manifest"
#define RESULT_MANIFEST_PREFIX "sonde-result " /* and the format's version */
#define RESULT_JOURNAL_PREFIX "journal-"
#define RESULT_JOURNAL_NAME RESULT_JOURNAL_PREFIX "0" /* outside a job, the only one */
#define RESULT_DATABASE_NAME "result.db"

/* Claims a new directory, with its parents, and writes its manifest. In the template, a run of @
 * becomes the next number and {at} the suffix. Without @, the directory must be missing or empty.
 * The caller frees `*path`. */
MUST_USE struct error *result_directory_create(const char *template, const char *suffix,
                                               char **path);
struct result_seat {
    uint64_t job_key;
    uint32_t rank;
};
/* Likewise for a rank of a job, all of whose ranks get the one directory that the first has made.
 * A rank that comes again gets the next. */
MUST_USE struct error *result_directory_join(const char *template, const char *suffix,
                                             const struct result_seat *seat, char **path);

/* Removes a directory that was created for a run that never began. */
void result_directory_discard(const char *path);

/* Finds an existing result and checks that this version can read it. `typed` is a result, a file in
 * one, a template, or NULL for the newest result in the current directory. The caller frees
 * `*path`. */
MUST_USE struct error *result_directory_find(const char *typed, char **path);
