/* Results that are named for a day or a program, and so meet those of earlier runs. All ranks of a
 * job come to the same answer, in whatever order they ask. */
#pragma once

#include "base/macros.h"

/* Whether a rank of this job has made the directory, and this rank is not in it yet. */
bool job_naming_is_ours(const char *path);
/* Whether this run can write there: it is missing, empty or ours. */
bool job_naming_is_available(const char *path);

/* If `path` is a finished result of another run, renames it to the first STEM.NNN.EXTENSION that is
 * free, and says so. Anything else stays. */
void job_naming_set_aside(const char *path, const char *stem, const char *extension);
