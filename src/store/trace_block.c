#include "store/trace_block.h"

#include "store/result_database.h"

struct error *trace_block_add(struct result *result, uint32_t thread,
                              struct trace_encoder *encoder) {
    if (!encoder->count)
        return NULL;
    struct result_thread *row = &result->threads.items[thread];
    struct result_trace_block block = {encoder->first_ns, encoder->memory.end_ns, encoder->count,
                                       .previous = row->last_trace_block};
    CLEANUP(buffer_deinit) struct buffer piece = {0};
    trace_encoder_take(encoder, &piece);
    TRY(result_add_blob(result, buffer_span(&piece), &block.events));
    row->last_trace_block = (uint32_t)result->trace_blocks.count;
    vector_push(&result->trace_blocks, block);
    return NULL;
}

void trace_cursor_init(struct trace_cursor *cursor, const struct result *result, uint32_t thread,
                       uint64_t from_ns) {
    *cursor = (struct trace_cursor){result, thread};
    const struct result_trace_block *blocks = result->trace_blocks.items;
    for (uint32_t id = result->threads.items[thread].last_trace_block;
         id && blocks[id].end_ns >= from_ns; id = blocks[id].previous)
        vector_push(&cursor->blocks, id);
}

void trace_cursor_deinit(struct trace_cursor *cursor) {
    vector_deinit(&cursor->blocks);
    buffer_deinit(&cursor->bytes);
    error_destroy(cursor->error);
}

static bool refuse(struct trace_cursor *cursor) {
    cursor->error = database_error(cursor->result->database, "a block of the trace is malformed");
    cursor->decoder.left = 0;
    return false;
}

bool trace_cursor_next(struct trace_cursor *cursor, struct trace_event *event) {
    const struct result *result = cursor->result;
    while (!trace_decode(&cursor->decoder, event)) {
        if (cursor->error || (!cursor->decoder.failed && !cursor->blocks.count))
            return false;
        if (cursor->decoder.failed)
            return refuse(cursor);
        uint32_t block = cursor->blocks.items[--cursor->blocks.count];
        cursor->error =
            result_read_blob(result, result->trace_blocks.items[block].events, &cursor->bytes);
        struct cursor piece = cursor_at(buffer_span(&cursor->bytes), 0);
        if (!cursor->error)
            trace_decoder_init(&cursor->decoder, &piece);
    }
    return (event->stack < result->stacks.count && event->function < result->objects.count &&
            event->communicator < result->objects.count) ||
           refuse(cursor);
}

struct error *trace_cursor_check(struct trace_cursor *cursor) {
    struct error *error = cursor->error;
    cursor->error = NULL;
    cursor->blocks.count = 0;
    cursor->decoder = (struct trace_decoder){0};
    return error;
}
