/* Reads the records of perf's rings, and hands them to the tracker and to attribution. */
#pragma once

#include "collect/attribution.h"
#include "collect/merge.h"
#include "collect/perf_events.h"

struct perf_source {
    struct perf_events events;
    struct attribution *attribution;
    VECTOR(struct perf_reader) readers; /* one for each channel */
    struct buffer scratch, stack_scratch;
    bool may_overlap;        /* set this if a thread may have two sampling events */
    struct map first_events; /* then, by thread and CPU */
};

struct perf_reader {
    struct perf_source *source;
    struct perf_channel *channel;
    uint64_t throttled_at_ns;
    uint64_t lost_in_records, lost_counted;
    bool was_full;
};

/* The source must not move afterwards. */
MUST_USE struct error *perf_source_init(struct perf_source *source, struct attribution *attribution,
                                        const struct perf_request *request);
/* Accepts a zeroed source. */
void perf_source_deinit(struct perf_source *source);

void perf_source_gather(struct perf_source *source, struct merge *merge);
