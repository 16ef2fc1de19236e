/* The trace in a result: blocks of one thread's events each, which are read one at a time. */
#pragma once

#include "store/result.h"
#include "store/trace.h"

#define TRACE_BLOCK_CAPACITY 16384

/* Stores what the encoder has as the thread's next block, and leaves it empty. */
MUST_USE struct error *trace_block_add(struct result *result, uint32_t thread,
                                       struct trace_encoder *encoder);

/* Reads one thread's events in their order. It holds about 100 KB. */
struct trace_cursor {
    const struct result *result;
    uint32_t thread;
    u32_vector blocks; /* that are left, the next one last */
    struct buffer bytes;
    struct trace_decoder decoder;
    struct error *error;
};

/* It starts at the first block that ends at or after `from_ns`, so earlier events may come too. */
void trace_cursor_init(struct trace_cursor *cursor, const struct result *result, uint32_t thread,
                       uint64_t from_ns);
void trace_cursor_deinit(struct trace_cursor *cursor);

/* False at the end, or at damage. Every id in the event is valid; `peer` may be anything. */
bool trace_cursor_next(struct trace_cursor *cursor, struct trace_event *event);
/* Hands over the error that ended the reading, if any. */
MUST_USE struct error *trace_cursor_check(struct trace_cursor *cursor);
