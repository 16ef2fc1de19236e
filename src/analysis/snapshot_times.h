/* What a snapshot's threads did with their time, by the stacks of its samples and sightings. */
#pragma once

#include "analysis/overview.h"
#include "analysis/snapshot_stacks.h"
#include "profile/profile.h"

struct snapshot_thread {
    uint64_t cpu_ns[USE_COUNT], blocked_ns[USE_COUNT];
    uint64_t serial_cpu_ns, serial_blocked_ns; /* outside OpenMP and MPI */
    uint64_t region_work_ns;                   /* CPU time in the bodies of regions */
    uint64_t worker_ns, leader_ns;  /* on stacks that begin in OpenMP's runtime; in the program */
    uint64_t runnable_ns, ready_ns; /* by the scheduler; the second is part of the first */
    uint64_t mpi_calls_ns;          /* by the wrappers */
    double mpi_ready_ns;            /* the part of its wait for a CPU that fell in those calls */
    double stretch;  /* the time that a unit of other CPU time took, with waiting for a CPU */
    double total_ns; /* over all uses */
    bool uses_openmp, is_worker, has_whole_stack;
    bool is_busy; /* it is no mere helper, and not a main thread that only waits for the others */
};

/* Sums over some busy threads. CPU time is stretched, so that they add up to the threads' lives. */
struct snapshot_sums {
    double use_ns[USE_COUNT], total_ns;
    double whole_ns; /* what the elapsed time is on their scale: the total, or more */
    double ready_ns;
    size_t count;
};

struct snapshot_times {
    struct snapshot_stack *stacks;   /* by stack */
    struct snapshot_thread *threads; /* by thread */
    struct snapshot_sums all;
    struct snapshot_sums leaders; /* without OpenMP's workers */
    uint64_t cpu_ns[USE_COUNT];   /* of all threads */
    uint64_t unseen_kernel_ns;    /* system time that no sample met */
    uint32_t sites[USE_COUNT];    /* the program's own line with the most of each use, or 0 */
    uint32_t serial_site;         /* likewise, of the CPU time outside OpenMP and MPI */
    bool has_schedule;
};

/* Release the times even if this fails. */
MUST_USE struct error *snapshot_times_init(struct snapshot_times *times, struct profile *profile,
                                           const struct overview *overview);
void snapshot_times_deinit(struct snapshot_times *times);

static inline double snapshot_thread_ns(const struct snapshot_thread *thread,
                                        enum snapshot_use use) {
    if (use == USE_MPI)
        return (double)(thread->cpu_ns[use] + thread->blocked_ns[use]) + thread->mpi_ready_ns;
    return thread->stretch * (double)thread->cpu_ns[use] + (double)thread->blocked_ns[use];
}

static inline double snapshot_ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static inline double snapshot_share(const struct snapshot_sums *sums, enum snapshot_use use) {
    return snapshot_ratio(sums->use_ns[use], sums->whole_ns);
}
