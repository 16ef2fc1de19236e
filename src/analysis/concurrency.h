/* How many threads worked at once, against the cores that the job may use. A thread is at work
 * while it is on a CPU and not spinning in a wait. */
#pragma once

#include "profile/profile.h"

struct concurrency {
    bool recorded;  /* the result has thread states; if not, all else is 0 */
    bool estimated; /* they came from the scheduler's totals, as perf was not used */
    uint32_t cpu_count;

    /* These follow the time filter and no other. Pauses are left out. */
    uint64_t elapsed_ns;        /* the histogram's sum */
    u64_vector histogram_ns;    /* by the number of threads at work; up to `cpu_count` at least */
    uint64_t idle_ns;           /* no thread was at work, or ready for it */
    uint64_t serial_ns;         /* exactly one was */
    uint64_t oversubscribed_ns; /* more were than there are cores */
    uint32_t most_threads;      /* that were at once */
    double average;             /* of the threads at work */
    double utilization;         /* `average` as a fraction of `cpu_count` */

    /* The sum over threads. It follows filters on threads and processes too. */
    uint64_t state_ns[STATE_COUNT];
};

/* The profile's `series` does not matter. Release the concurrency even if this fails. */
MUST_USE struct error *concurrency_init(struct concurrency *concurrency,
                                        const struct profile *profile);
void concurrency_deinit(struct concurrency *concurrency);
