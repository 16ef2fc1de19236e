/* How the ranks of a job agree on who does what. They have only files that are created exclusively,
 * which NFS and Lustre do atomically, in a folder of the result that lasts until all have ended. */
#pragma once

#include "base/macros.h"

#define JOB_FOLDER_NAME "job"

struct job_member {
    const char *directory;
    uint32_t rank;
    uint32_t size; /* 0 if it is not known */
};

void job_files_create(const char *directory);
void job_files_remove(const char *directory);

/* True for the first rank to ask with this name. */
bool job_files_claim(const char *directory, const char *name);
/* Whether a rank has claimed the name. */
bool job_files_has(const char *directory, const char *name);

/* Says that a rank has come to `event`, and returns true if it is the last of all to do so. */
bool job_files_arrive(const struct job_member *member, const char *event);

/* Likewise for the end of its journal, but among the ranks that have one. Those that have none are
 * awaited until `patience_ns` on the monotonic clock. Where a rank begins later than that, ranks
 * before the last may get true as well. */
bool job_files_end(const struct job_member *member, uint64_t patience_ns);
