/* Reads the threads' streams of annotations.
 *
 * There may be millions of events in one drain, too many to sort among the samples. Each stream is
 * in order already, so a heap merges them, and is advanced to each record's time before that record
 * is delivered. */
#pragma once

#include "collect/attribution.h"
#include "collect/runtime_host.h"

/* Set the first four fields, and zero the rest. */
struct stream_source {
    struct runtime_host *host;
    struct annotations *annotations;
    struct attribution *attribution;
    bool finds_mappings; /* there is no perf to report them */
    VECTOR(struct stream_reader *) streams;
    /* Those with an event before the watermark, earliest first. */
    VECTOR(struct stream_reader *) heap;
    size_t opened_since_sweep;
    uint64_t drain_count;
    uint64_t watermark_ns;
    /* The cycle counter and the clock, read together. */
    struct clock_pair {
        uint64_t stamp, time_ns;
    } first, latest;
    double ns_per_stamp;
};

void stream_source_deinit(struct stream_source *source);

void stream_source_open(struct stream_source *source, struct wire_stream record);

/* Of an event's first word. */
static inline uint64_t stream_source_time_ns(const struct stream_source *source, uint64_t word) {
    double since_ns = (double)stream_word_since(word, source->latest.stamp) * source->ns_per_stamp;
    return source->latest.time_ns + (uint64_t)(int64_t)since_ns;
}

/* Starts a drain. */
void stream_source_gather(struct stream_source *source, uint64_t watermark_ns);
/* Applies the events up to this time. */
void stream_source_advance(struct stream_source *source, uint64_t time_ns);

/* Between drains: closes the streams of threads that are gone, or with `all` every one. */
void stream_source_sweep(struct stream_source *source, bool all);
