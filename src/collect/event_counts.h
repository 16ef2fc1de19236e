/* The totals of a plan's events, over all threads of the program. */
#pragma once

#include "collect/event_plan.h"
#include "collect/perf_events.h"
#include "track/recorder.h"

/* The first words that a descriptor gives, with EVENT_READ_FORMAT. */
struct event_reading {
    uint64_t count, enabled_ns, running_ns;
};
#define EVENT_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* Adds what the descriptor and the events inherited from it have counted. */
void event_reading_add(struct event_reading *sum, int descriptor);

/* Of one event on one kind of core. */
struct event_tally {
    const struct event *event;
    size_t kind;
    VECTOR(int) descriptors; /* one for each thread that was there at the start */
    struct event_reading last, kept;
};

/* A zeroed one counts nothing. */
struct event_counts {
    const struct event_plan *plan;
    VECTOR(struct event_tally) tallies;
    bool is_estimated;
    uint64_t stored_at_ns;
};

/* Counts in the threads, and in what they start as `clock` does. An event that the kernel refuses
 * is left out, with a note. */
void event_counts_init(struct event_counts *counts, const struct event_plan *plan,
                       const struct perf_plan *clock, const u32_vector *tids,
                       struct recorder *recorder);
void event_counts_deinit(struct event_counts *counts);

void event_counts_set_counting(struct event_counts *counts, bool counting);
/* Keeps `share` of what was counted since the last call: the rest fell in the program's own pauses,
 * or outside the selection. */
void event_counts_update(struct event_counts *counts, double share);
/* Writes the totals each time that the run has doubled in length, and at its end. */
void event_counts_store(struct event_counts *counts, struct journal_writer *journal, uint32_t rank,
                        const struct journal_totals *totals);
