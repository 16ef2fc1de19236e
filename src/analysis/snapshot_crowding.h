/* How far a job's own threads outnumbered their CPUs. It counts the threads that wanted a CPU, and
 * not their wait for one, so other programs on the machine do not add to it. */
#pragma once

#include "profile/profile.h"

struct snapshot_crowding {
    double demand_ns;      /* the time that threads ran or were ready to */
    double excess_ns;      /* the part of it that the CPUs they were confined to could not hold */
    double host_excess_ns; /* the part that all the CPUs of their hosts could not */
    /* The set of CPUs with the most excess, at its worst: */
    const char *host;
    uint32_t first_cpu, cpu_count;
    double threads;
};

MUST_USE struct error *snapshot_crowding_find(struct snapshot_crowding *crowding,
                                              const struct profile *profile);
