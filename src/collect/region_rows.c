#include "collect/region_rows.h"

#include "base/clock.h"

#define SHORT_NS (500 * NS_PER_US)
#define SLICE_NS (20 * NS_PER_MS)
#define SUM_LIMIT 128

static void write_row(struct annotations *annotations, struct sample row, uint64_t duration_ns) {
    struct recorder *recorder = annotations->tracker->recorder;
    row.stack = stack_table_write(&annotations->stacks, row.stack, row.thread, recorder->journal);
    recorder_add_span(recorder, SERIES_REGIONS, row, duration_ns);
}

static bool are_alike(const struct sample *a, const struct sample *b) {
    return a->region == b->region && a->stack == b->stack && a->value == b->value &&
           a->object == b->object && a->task == b->task && a->frame == b->frame;
}

void region_rows_add(struct region_rows *rows, struct annotations *annotations, struct sample row,
                     uint64_t duration_ns) {
    if (duration_ns >= SHORT_NS) {
        write_row(annotations, row, duration_ns);
        return;
    }
    if (rows->sums.count == SUM_LIMIT ||
        (rows->sums.count && row.time_ns > rows->sums.items[0].time_ns + SLICE_NS))
        region_rows_flush(rows, annotations);
    row.weight_ns = (uint32_t)duration_ns;
    VECTOR_FOR_EACH (sum, &rows->sums) {
        if (are_alike(sum, &row) && sum->weight_ns < SPAN_LIMIT_NS) {
            sum->weight_ns += row.weight_ns;
            sum->count += row.count;
            return;
        }
    }
    vector_push(&rows->sums, row);
}

void region_rows_flush(struct region_rows *rows, struct annotations *annotations) {
    VECTOR_FOR_EACH (sum, &rows->sums)
        write_row(annotations, *sum, sum->weight_ns);
    rows->sums.count = 0;
}
