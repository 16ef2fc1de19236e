/* Gathers the events of one part's threads into blocks. A zeroed one is empty. */
#pragma once

#include "base/id_table.h"
#include "store/trace_block.h"

struct trace_intake {
    VECTOR(struct thread_trace) threads;
    struct id_table indexes; /* by thread, counted from 1 */
    uint64_t event_count;
};

void trace_intake_deinit(struct trace_intake *intake);

MUST_USE struct error *trace_intake_add(struct trace_intake *intake, struct result *result,
                                        uint32_t thread, const struct trace_event *event);
/* Stores the rest, at the end of a part. */
MUST_USE struct error *trace_intake_flush(struct trace_intake *intake, struct result *result);
