/* Opens the perf events of a run, with the best rings that the kernel grants.
 *
 * Each CPU has two. The sampling event's ring is large, and is drained on a timer, since a wake-up
 * from the ring would cost the program two interrupts. An event that never samples reports
 * mappings, threads and names on a small ring, which wakes the collector at once, so that a file is
 * opened before its program can delete it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "collect/cycle_clock.h"
#include "track/perf_ring.h"

#include <sched.h>

struct perf_request {
    uint32_t tid;
    bool attaches; /* else the thread is a process that is about to exec */
    bool starts_paused;
    uint64_t interval_ns;
    bool follow_children;
    uint32_t sharer_count; /* the collectors of its job on this host, or 0 */
    bool switches;         /* each context switch is to have a record, among the samples */
    bool leaves_room;      /* for rings of events, as large as its own */
    const struct cycle_clock *cycles; /* optional; the plan drops it if the kernel refuses */
};

struct perf_channel {
    struct perf_ring ring;
    uint32_t cpu;
    bool samples;
};

struct perf_plan {
    struct perf_request request;
    cpu_set_t allowed;
    uint32_t cpu_count;
    size_t ring_size;
    bool spare_cpus;
    /* What older kernels lack, or an ordinary user may not have. */
    bool kernel, loss_counts, build_ids, thread_inheritance;
};

struct perf_extra {
    int descriptor;
    bool samples;
};

struct perf_events {
    struct perf_plan plan;
    VECTOR(struct perf_channel) channels;
    VECTOR(struct perf_extra)
    extras; /* the events of further threads, which write to those rings */
    uint32_t period_ns;
    uint32_t stack_copy_size;
    uint64_t drain_interval_ns; /* leaves time to spare before a ring is full */
    bool rate_limited;          /* the period is the kernel's shortest, not the one asked for */
};

MUST_USE struct error *perf_events_init(struct perf_events *events,
                                        const struct perf_request *request);
void perf_events_deinit(struct perf_events *events);

/* Follows another thread that is running, and what it starts. One that has ended is no error. */
MUST_USE struct error *perf_events_add_thread(struct perf_events *events, uint32_t tid);
void perf_events_set_sampling(struct perf_events *events, bool sampling);

/* The samples that the ring has had no room for; 0 if the kernel cannot say. It interrupts the
 * program's CPUs. */
uint64_t perf_channel_read_lost(const struct perf_channel *channel);
