/* How often tasks or frames ran and how long they took, beside the CPU time sampled in them. */
#pragma once

#include "profile/key.h"

struct run_group {
    struct subject subject; /* a member, from which the key reads its fields */
    uint64_t count;
    uint64_t elapsed_ns; /* the sum of the runs; one within another of the group adds nothing */
    uint64_t shortest_ns, median_ns, percentile_99_ns, longest_ns; /* by nearest rank */
    uint64_t self_ns, total_ns; /* CPU time: as the innermost task; and with those within */
};

struct run_statistics {
    VECTOR(struct run_group) groups; /* each has runs, or CPU time of its own */
    uint64_t cpu_ns;                 /* of all selected samples */
    uint64_t outside_ns;             /* of those in no group */
};

/* `key` is task, task-path or frame. A run is selected by its thread, task, frame and beginning.
 * Release the statistics even if this fails. */
MUST_USE struct error *run_statistics_init(struct run_statistics *statistics,
                                           const struct profile *profile, const struct key *key);
void run_statistics_deinit(struct run_statistics *statistics);
