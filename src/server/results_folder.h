/* The directories of results, as the server sees them: nothing is reached by a symbolic link. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* The files that a result is read from. `st_mode` is 0 for one that is absent. */
struct result_files {
    struct stat manifest, database, journal;
};

/* Checks that `name` leads to a result within the data directory. The caller frees `*path`, even if
 * this fails. */
MUST_USE struct error *results_folder_find(const char *data_directory, const char *name,
                                           char **path, struct result_files *files);
bool results_folder_is_unchanged(const struct result_files *before, const struct result_files *now);
