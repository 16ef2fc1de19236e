/* What a run's OpenMP regions cost, and what could be won in them. */
#pragma once

#include "profile/profile.h"

/* Times of threads are summed over the team, and leave out the regions nested in this one. */
struct openmp_costs {
    uint64_t instances;
    uint64_t elapsed_ns;   /* from opening to closing, summed over the instances */
    uint64_t imbalance_ns; /* of threads, in barriers */
    uint64_t lock_wait_ns; /* of threads, for locks and critical sections */
    uint64_t gain_ns;      /* the elapsed time that those two cost */
    uint64_t cpu_ns, spin_ns;
    uint64_t threads; /* of the largest team */
};

/* A region of the source, in all processes. */
struct openmp_region {
    const char *name, *function;
    struct openmp_costs costs;
};

struct openmp {
    VECTOR(struct openmp_region) regions; /* that the selection meets, the longest first */
    struct openmp_costs total;            /* its `elapsed_ns` counts outermost regions only */
    size_t processes;                     /* that have such regions */
    /* Means over those processes: their recorded time, the part of it outside all regions, and the
     * potential gain. */
    uint64_t recorded_ns, serial_ns, gain_ns;
};

/* Without regions, all is 0. Release it even if this fails. */
MUST_USE struct error *openmp_init(struct openmp *openmp, const struct profile *profile);
void openmp_deinit(struct openmp *openmp);
