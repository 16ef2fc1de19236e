/* Opens a plan's sampled events. They have a ring of their own on each CPU, so that a burst of them
 * costs no sample of time. */
#pragma once

#include "collect/event_counts.h"

/* One event on one CPU. */
struct event_stream {
    const struct event *event;
    uint32_t number; /* among the sampled events */
    VECTOR(int) descriptors;
    u64_vector ids; /* that its samples bear */
    double scale;   /* for the time in which it had no counter */
};

struct event_ring {
    struct perf_ring ring;
    uint32_t cpu;
    /* Events that only tell how long the threads ran on this CPU. The first owns the ring. */
    VECTOR(int) clocks;
    VECTOR(int) leaders;
    VECTOR(struct event_stream) streams;
    void *reader;
};

/* A zeroed one has none. */
struct event_rings {
    VECTOR(struct event_ring) list;
    uint32_t stack_copy_size;
};

/* On the CPUs that `clock` samples. Returns 0, or an errno and no rings. */
int event_rings_init(struct event_rings *rings, const struct event_plan *plan,
                     const struct perf_events *clock, const u32_vector *tids);
void event_rings_deinit(struct event_rings *rings);

void event_rings_set_sampling(struct event_rings *rings, bool sampling);
/* Brings each stream's `scale` up to date. It interrupts the program's CPUs. */
void event_rings_rescale(struct event_rings *rings);
