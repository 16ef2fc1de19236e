/* What a writer holds between flushes. Private to this folder.
 *
 * Invariant: the chunks from one checkpoint to the next define everything that they use. Facts,
 * modules and threads are therefore kept encoded, and written again after a checkpoint. */
#pragma once

#include "base/id_table.h"
#include "base/map.h"
#include "store/journal_format.h"
#include "store/journal_writer.h"

#include <zstd.h>

enum {
    CHECKPOINT_CHUNKS = 64,
    CHECKPOINT_STACKS = 300000, /* bounds the collector's memory */
    FULL_SAMPLES = 65536,
    FULL_RUNS = 262144,
    FULL_TRACE_EVENTS = 262144,
    FULL_BYTES = 1 << 20,
    RECENT_STACKS = 16,
    COMPRESSION_LEVEL = 3,
    /* A dense trace is mostly times, which are costly to compress. Finalizing does that later. */
    DENSE_TRACE_EVENTS = FULL_TRACE_EVENTS / 8,
    DENSE_TRACE_COMPRESSION_LEVEL = -50,
    HURRIED_COMPRESSION_LEVEL = 1, /* for a chunk of FULL_BYTES or more */
};

struct definition {
    struct buffer encoded;
    uint32_t checkpoint; /* in which it was last written */
    uint32_t parent;     /* of a task: to be written before it */
    bool ended;
};
typedef VECTOR(struct definition) definition_vector;

struct interned_frame {
    frame_code frame;
    uint32_t stack;
};
/* Root first. A thread's next stack mostly starts as its last one did, which saves the lookups. */
typedef VECTOR(struct interned_frame) recent_stack;

/* Rows that become one record at the next flush. */
struct pending_rows {
    uint32_t count;
    uint32_t highest_id;
    uint32_t used_columns; /* of a series: a bit for each that is not all zeros */
    uint64_t previous_time_us;
    struct buffer columns[SAMPLE_COLUMN_COUNT];
};

struct pending_trace {
    uint32_t thread;
    struct trace_encoder encoder;
};

struct journal_writer {
    int descriptor;
    char *path;
    uint64_t size;
    ZSTD_CCtx *compressor;

    uint32_t checkpoint, chunks_since_checkpoint;
    struct buffer facts;
    definition_vector modules, threads, tasks, objects;
    struct map locations, stacks;
    recent_stack recent[RECENT_STACKS];

    struct buffer records, scratch;
    struct pending_rows new_locations, new_stacks, runs, series[SERIES_COUNT];
    size_t row_count; /* in all series */
    VECTOR(struct pending_trace) traces;
    struct id_table trace_indexes; /* by thread, counted from 1 */
    size_t trace_event_count;
    uint64_t begin_ns, flush_count;
};

static inline void journal_put_record(struct buffer *out, enum record_kind kind,
                                      const struct buffer *body) {
    buffer_put_uleb(out, kind);
    buffer_put_span(out, buffer_span(body));
}

static inline struct buffer *journal_empty_scratch(struct journal_writer *writer) {
    writer->scratch.size = 0;
    return &writer->scratch;
}
