#include "collect/wait_rows.h"

#include "base/clock.h"

#define SHORT_WAIT_NS (500 * NS_PER_US)
#define SLICE_NS (2 * NS_PER_MS)

void wait_rows_write(struct annotations *annotations, enum series series, struct sample row,
                     uint64_t duration_ns) {
    struct recorder *recorder = annotations->tracker->recorder;
    row.stack = stack_table_write(&annotations->stacks, row.stack, row.thread, recorder->journal);
    row.holder =
        stack_table_write(&annotations->stacks, row.holder, row.thread + 1, recorder->journal);
    row.cpu = CPU_UNKNOWN;
    recorder_add_span(recorder, series, row, duration_ns);
}

void wait_rows_flush(struct wait_rows *rows, struct annotations *annotations) {
    for (size_t i = 0; i < rows->count; i++)
        wait_rows_write(annotations, SERIES_WAITS, rows->pending[i], rows->pending[i].weight_ns);
    rows->count = 0;
}

static bool are_alike(const struct sample *a, const struct sample *b) {
    return a->stack == b->stack && a->object == b->object && a->holder == b->holder &&
           a->task == b->task && a->frame == b->frame && a->region == b->region;
}

void wait_rows_add(struct wait_rows *rows, struct annotations *annotations,
                   const struct sample *row, uint64_t duration_ns) {
    if (rows->count &&
        (duration_ns > SHORT_WAIT_NS || row->time_ns - rows->pending[0].time_ns > SLICE_NS))
        wait_rows_flush(rows, annotations);
    if (duration_ns > SHORT_WAIT_NS) {
        wait_rows_write(annotations, SERIES_WAITS, *row, duration_ns);
        return;
    }
    for (struct sample *like = rows->pending; like < rows->pending + rows->count; like++) {
        if (are_alike(like, row)) {
            like->weight_ns += (uint32_t)duration_ns;
            like->count += row->count;
            return;
        }
    }
    if (rows->count == WAIT_ROWS_PENDING_LIMIT)
        wait_rows_flush(rows, annotations);
    rows->pending[rows->count] = *row;
    rows->pending[rows->count++].weight_ns = (uint32_t)duration_ns;
}
