/* In a job's result, the manifest's second line is "job KEY ROUND". The round counts the results
 * that the job has made before, as when each rank is a script that collects twice. */
#pragma once

#include "base/memory.h"
#include "store/result_directory.h"

enum seat_state {
    SEAT_FOREIGN,   /* the directory is missing, or something else's */
    SEAT_UNCLAIMED, /* it has no manifest yet */
    SEAT_FREE,      /* it is the job's, and lacks the rank */
    SEAT_TAKEN,
};

struct job_manifest {
    enum seat_state state;
    uint32_t round;
};

/* The caller frees it. */
NEVER_NULL char *job_manifest_line(const struct result_seat *seat, uint32_t round);
struct job_manifest job_manifest_read(const char *directory, const struct result_seat *seat);
