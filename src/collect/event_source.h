/* Counts and samples the events of a run, and writes their samples as SERIES_EVENTS. */
#pragma once

#include "collect/attribution.h"
#include "collect/event_rings.h"
#include "collect/merge.h"

/* A sample of an event, as its record tells it. */
struct event_sample {
    const struct event_stream *stream;
    struct perf_sample perf;
    uint64_t amount;         /* of events that it stands for */
    uint64_t data_address;   /* or 0 */
    uint64_t latency_cycles; /* of the access, or 0 */
};

/* A zeroed source has no events. It must not move once it is open. */
struct event_source {
    struct event_plan plan;
    struct event_counts counts;
    struct event_rings rings;
    struct attribution *attribution;
    struct buffer scratch;
    uint64_t rescale_at_ns;
    /* With SOURCE_ADDRESSES: the PMU samples accesses with their addresses. */
    bool has_addresses;
    /* Optional: is given each such sample that the selection keeps. `row` is labeled and has its
     * stack, whose leaf made the access, and a time as for the journal. It has no weight. */
    void (*on_address)(void *listener, const struct thread *thread, struct sample row,
                       const struct event_sample *sample);
    void *listener;
};

/* Opens the events of `source->plan` in the threads that `clock` follows. What fails becomes a
 * note. */
void event_source_open(struct event_source *source, struct attribution *attribution,
                       const struct perf_events *clock);
void event_source_deinit(struct event_source *source);

void event_source_set_sampling(struct event_source *source, bool sampling);
void event_source_gather(struct event_source *source, struct merge *merge);

/* Reads the sample record at `position`. False if it is of no stream of the ring. */
bool event_source_read_sample(const struct event_ring *ring, uint64_t position,
                              struct buffer *scratch, struct event_sample *sample);
