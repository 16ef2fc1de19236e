/* All threads' events as one stream, by the beginning of their calls. */
#pragma once

#include "store/trace_block.h"

/* Decoding runs ahead, since a thousand decoders that take turns do not fit into a CPU's cache. */
#define MERGE_AHEAD_COUNT 128

struct merge_lane {
    uint32_t next, count; /* of `ahead` */
    uint32_t thread, rank;
    int64_t shift_ns;
    struct trace_event ahead[MERGE_AHEAD_COUNT];
    struct trace_cursor cursor;
};

struct merge_place {
    int64_t time_ns;
    uint32_t lane;
};

struct trace_merge {
    VECTOR(struct merge_lane) lanes; /* one for each thread of a rank that has events */
    VECTOR(struct merge_place) heap;
    struct error *error;
};

struct merged_event {
    struct trace_event event;
    uint32_t lane;
    bool ends_call, ends_lane;
};

/* `shifts_ns` is by part, or NULL. It changes the order, and not the events. */
void trace_merge_init(struct trace_merge *merge, const struct result *result,
                      const int64_t *shifts_ns);
void trace_merge_deinit(struct trace_merge *merge);

/* The events of one call come together. False at the end, or at damage. */
bool trace_merge_next(struct trace_merge *merge, struct merged_event *merged);
/* Hands over the error that ended the reading, if any. */
MUST_USE struct error *trace_merge_check(struct trace_merge *merge);
