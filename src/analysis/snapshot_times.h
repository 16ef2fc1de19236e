/* What a snapshot's threads did with their time, by the stacks of its samples and polls. */
#pragma once

#include "profile/profile.h"

enum snapshot_use {
    USE_WORK,
    USE_ALLOCATOR,
    USE_KERNEL,
    USE_IO,
    USE_LOCK,
    USE_OPENMP, /* in the runtime: at barriers, or idle */
    USE_MPI,
    USE_OTHER_WAIT,
    USE_COUNT,
};

struct snapshot_use_name {
    const char *name, *title;
};
extern const struct snapshot_use_name snapshot_use_names[USE_COUNT];

struct snapshot_stack {
    uint8_t use;        /* enum snapshot_use, while it runs */
    bool within_openmp; /* it has a frame of the runtime */
    bool is_worker;     /* the runtime started the thread */
    bool is_foreign;    /* its outer frames are unknown */
};

struct snapshot_thread {
    uint64_t cpu_ns[USE_COUNT], blocked_ns[USE_COUNT];
    uint64_t serial_cpu_ns, serial_blocked_ns; /* outside OpenMP and MPI */
    uint64_t region_work_ns;                   /* CPU time in the bodies of regions */
    uint64_t runnable_ns, ready_ns; /* by the scheduler; the second is part of the first */
    double stretch; /* the time that a unit of its CPU time took, with waiting for a CPU */
    bool is_worker;
    bool is_busy; /* it is no mere helper, and not a main thread that only waits for the others */
};

struct snapshot_times {
    struct snapshot_stack *stacks;   /* by stack */
    struct snapshot_thread *threads; /* by thread */
    /* Of the busy threads: */
    double use_ns[USE_COUNT], total_ns; /* CPU time is stretched, so these add up to their lives */
    uint64_t cpu_ns, runnable_ns, ready_ns;
    size_t busy_count;
    double width; /* how many of them there were at a time; at least 1 */
    /* The line of the program's own that waited longest, or 0. */
    uint32_t sites[USE_COUNT];
    bool has_polls;
};

/* Release the times even if this fails. */
MUST_USE struct error *snapshot_times_init(struct snapshot_times *times, struct profile *profile,
                                           uint64_t recorded_ns);
void snapshot_times_deinit(struct snapshot_times *times);

static inline double snapshot_thread_ns(const struct snapshot_thread *thread,
                                        enum snapshot_use use) {
    return thread->stretch * (double)thread->cpu_ns[use] + (double)thread->blocked_ns[use];
}
