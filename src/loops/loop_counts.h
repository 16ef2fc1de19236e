/* What each source loop did, from the counts of a result's stretches, in all threads and ranks. */
#pragma once

#include "loops/source_loops.h"

/* Of the instructions that ran. A fused multiply-add is two operations, and a scalar instruction
 * has one lane. Bytes are those of memory operands, the stack's too. Callees are not included. */
struct work_count {
    uint64_t single_flop, double_flop;
    uint64_t loaded_bytes, stored_bytes;
    bool flop_is_bound, bytes_are_bound; /* a mask may have left lanes out: at most so many */
};

struct loop_count {
    bool is_counted; /* if not, only `reason` is set */
    bool has_iterations;
    /* Why it was not counted, or its iterations are not known: a clause such as "it makes system
     * calls of its own". Else NULL. */
    const char *reason;
    uint64_t entries;              /* one that passes through several versions counts once */
    uint64_t iterations;           /* of the source */
    struct work_count self, total; /* without and with its inner loops */
};

struct loop_counts {
    bool is_collected;           /* the result has counts at all */
    struct loop_count *loops;    /* by source loop */
    struct loop_count *versions; /* by version */
};

void loop_counts_init(struct loop_counts *counts, const struct source_loops *loops);
void loop_counts_deinit(struct loop_counts *counts);

static inline uint64_t work_count_flop(const struct work_count *work) {
    return work->single_flop + work->double_flop;
}
static inline uint64_t work_count_bytes(const struct work_count *work) {
    return work->loaded_bytes + work->stored_bytes;
}
