#include "finalize/trace_intake.h"

struct thread_trace {
    uint32_t thread;
    struct trace_encoder encoder;
};

static void forget_threads(struct trace_intake *intake) {
    VECTOR_FOR_EACH (trace, &intake->threads) {
        id_table_remove(&intake->indexes, trace->thread);
        trace_encoder_deinit(&trace->encoder);
    }
    intake->threads.count = 0;
}

void trace_intake_deinit(struct trace_intake *intake) {
    forget_threads(intake);
    vector_deinit(&intake->threads);
    id_table_deinit(&intake->indexes);
}

struct error *trace_intake_add(struct trace_intake *intake, struct result *result, uint32_t thread,
                               const struct trace_event *event) {
    if (!id_table_get(&intake->indexes, thread)) {
        vector_resize(&intake->threads, intake->threads.count + 1);
        vector_last(&intake->threads)->thread = thread;
        id_table_set(&intake->indexes, thread, (uint32_t)intake->threads.count);
    }
    struct trace_encoder *encoder =
        &intake->threads.items[id_table_get(&intake->indexes, thread) - 1].encoder;
    if (encoder->count >= TRACE_BLOCK_CAPACITY && !event->continues)
        TRY(trace_block_add(result, thread, encoder));
    trace_encode(encoder, event);
    intake->event_count++;
    return NULL;
}

struct error *trace_intake_flush(struct trace_intake *intake, struct result *result) {
    VECTOR_FOR_EACH (trace, &intake->threads)
        TRY(trace_block_add(result, trace->thread, &trace->encoder));
    forget_threads(intake);
    return NULL;
}
