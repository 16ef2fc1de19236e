/* How often the blocks of a function ran, and the work of one run of each. */
#pragma once

#include "loops/loop_counts.h"
#include "loops/loop_place.h"

/* What stays in proportion to a loop's iterations, however they are packed into instructions. The
 * sooner one comes, the less a compiler can change it. The stack and constants are left out. */
enum measure {
    MEASURE_STORED_BYTES,
    MEASURE_LOADED_BYTES,
    MEASURE_FLOP,
    MEASURE_COUNT,
};

struct block_measures {
    uint32_t amounts[MEASURE_COUNT];
    unsigned masked; /* a bit for each that a mask may lessen */
    bool is_packed;  /* some of it is done on several elements at once */
    bool has_call;
};

struct block_count {
    uint64_t runs;
    uint64_t last_runs, taken; /* of its last instruction, which a call that throws sets apart */
    struct work_count work;    /* of all its runs */
};

struct block_counts {
    const struct code_map *map;
    const struct mapped_function *function;
    struct block_count *blocks;
    bool has_frame_pointer;
};

/* False if the result has no counts for the function. Release them either way. */
bool block_counts_init(struct block_counts *counts, const struct code_map *map,
                       const struct mapped_function *function);
void block_counts_deinit(struct block_counts *counts);

/* How often a block led to one of its successors. */
uint64_t block_counts_edge(const struct block_counts *counts, uint32_t from, uint32_t to);

/* Of one run. With a place that has lines, of only the instructions on those. */
struct block_measures block_counts_measure(const struct block_counts *counts, uint32_t block,
                                           struct loop_place place);

void work_count_add(struct work_count *sum, const struct work_count *work, uint64_t times);
