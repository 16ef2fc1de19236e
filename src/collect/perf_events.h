/* Opens the perf events of a run, with the best rings that the kernel grants.
 *
 * Each CPU has two. The sampling event's ring is large, and is drained on a timer, since a wake-up
 * from the ring would cost the program two interrupts. An event that never samples reports
 * mappings, threads and names on a small ring, which wakes the collector at once, so that a file is
 * opened before its program can delete it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "collect/perf_ring.h"

struct perf_request {
    uint32_t pid; /* of a process that is about to exec */
    uint64_t interval_ns;
    bool follow_children;
};

struct perf_channel {
    struct perf_ring ring;
    uint32_t cpu;
    bool samples;
};

struct perf_events {
    VECTOR(struct perf_channel) channels;
    uint32_t period_ns;
    uint32_t stack_copy_size;
    uint64_t drain_interval_ns; /* leaves time to spare before a ring is full */
    bool samples_kernel;
    bool rate_limited; /* the period is the kernel's shortest, not the one asked for */
};

MUST_USE struct error *perf_events_init(struct perf_events *events,
                                        const struct perf_request *request);
void perf_events_deinit(struct perf_events *events);
