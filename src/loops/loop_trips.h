/* What one trip through a machine loop does, as far as that tells how many iterations it holds. */
#pragma once

#include "loops/block_counts.h"

struct loop_trip {
    uint32_t amounts[MEASURE_COUNT]; /* 0 where that differs from trip to trip */
    /* The least that a store's address moves by, and a load's; 0 if none has a constant step. */
    uint32_t steps[MEASURE_FLOP];
    uint64_t counter_step; /* likewise, of a register */
    bool has_call;
    bool has_unit_counter;
    bool has_fixed_count; /* its last comparison is with a constant */
    bool mixes_lanes;
    uint32_t exits;     /* the blocks that it can be left from */
    bool leaves_midway; /* by one that does not also lead to its header */
};

/* `loop` is an index in the function's forest. Only its own blocks count. */
struct loop_trip loop_trip_of(const struct block_counts *counts, uint32_t loop);

/* How often its body began: not the last test of a loop that tests first. */
uint64_t loop_trips_made(const struct block_counts *counts, uint32_t loop);
/* The sum of a measure over all that ran of it. */
uint64_t loop_trips_measure(const struct block_counts *counts, uint32_t loop, enum measure measure);
/* How often it came back to its header. */
uint64_t loop_trips_repeated(const struct block_counts *counts, uint32_t loop);
