/* Without perf: divides a stretch of a thread's time among the states, from the scheduler's totals
 * and the time that it spent within wrapped waits.
 *
 * The totals lag while a thread is runnable: CPU time by up to a tick, and time in the queue until
 * it gets a CPU. What they show too early or too late is carried over, so errors do not add up. */
#pragma once

#include "track/proc_files.h"

/* Within wrapped waits, or outside them. */
struct state_split {
    uint64_t on_cpu_ns, ready_ns, blocked_ns;
};

struct state_stretch {
    uint64_t outside_ns, inside_ns;
    uint64_t wait_count; /* that began in it */
    bool ends_inside;
};

/* A zeroed one suits a new thread. */
struct state_estimate {
    struct proc_schedule last;
    bool slept_outside;                 /* at the last reading */
    unsigned outside_habit;             /* for this many readings, its sleeps may well be outside */
    int64_t owed_cpu_ns, owed_ready_ns; /* counted by the kernel, and not yet in a split */
    struct state_split outside, inside; /* of the last stretch */
};

void state_estimate_read(struct state_estimate *estimate, struct state_stretch stretch,
                         const struct proc_schedule *reading, uint64_t tick_ns);
/* For a stretch without a reading at its end: the thread is taken to go on as it did. */
void state_estimate_continue(struct state_estimate *estimate, struct state_stretch stretch);
