/* Reads the records of perf's rings, and hands them to the tracker and to attribution. */
#pragma once

#include "collect/attribution.h"
#include "collect/merge.h"
#include "collect/perf_events.h"

enum perf_switch {
    SWITCH_IN,
    SWITCH_PREEMPTED,
    SWITCH_BLOCKED,
    SWITCH_LOST, /* of any thread */
};

struct perf_source {
    struct perf_events events;
    struct attribution *attribution;
    VECTOR(struct perf_reader) readers; /* one for each channel */
    struct buffer scratch, stack_scratch;
    bool may_overlap;        /* set this if a thread may have two sampling events */
    struct map first_events; /* then, by thread and CPU */
    /* Set these if switches were requested. */
    void (*on_switch)(void *listener, uint32_t tid, enum perf_switch kind, uint64_t time_ns);
    void *listener;
};

struct perf_reader {
    struct perf_source *source;
    struct perf_channel *channel;
    uint64_t throttled_at_ns;
    uint64_t lost_in_records, lost_counted;
    uint64_t accounted_ns; /* of the latest sample, or count of lost ones */
    bool was_full;
};

/* The source must not move afterwards. */
MUST_USE struct error *perf_source_init(struct perf_source *source, struct attribution *attribution,
                                        const struct perf_request *request);
/* Accepts a zeroed source. */
void perf_source_deinit(struct perf_source *source);

void perf_source_gather(struct perf_source *source, struct merge *merge);
