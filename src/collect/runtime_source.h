/* Reads the runtime's records, and hands them to the tracker and to attribution. */
#pragma once

#include "collect/attribution.h"
#include "collect/merge.h"
#include "collect/stream_source.h"

struct runtime_reader {
    struct runtime_source *source;
    const struct pool *pool;
};

struct runtime_source {
    struct runtime_host *host;
    struct attribution *attribution;
    bool tracks; /* there is no perf, so threads and mappings come from here too */
    struct runtime_reader readers[2];
    struct stream_source streams;
    uint64_t lost_ticks;
};

/* The source must not move afterwards. */
void runtime_source_init(struct runtime_source *source, struct runtime_host *host,
                         struct attribution *attribution, bool tracks);

/* Accepts a zeroed source. */
void runtime_source_deinit(struct runtime_source *source);

void runtime_source_gather(struct runtime_source *source, struct merge *merge);
/* Frees the records of writers that were killed halfway. */
void runtime_source_reclaim(struct runtime_source *source, uint64_t now_ns);
