/* The pieces of code that do a source loop's iterations, and how many each does at a time. */
#pragma once

#include "loops/loop_trips.h"

struct loop_piece {
    uint32_t version;
    uint32_t loop;  /* in the function's forest; FLOW_NONE for a block of straight code */
    uint32_t block; /* the header, or that block */
    struct loop_trip trip;
    bool is_vector;
    uint64_t runs;
    /* One run does `share` / `whole` iterations. `whole` is 0 if that is not known. */
    uint32_t share, whole;
};

typedef VECTOR(struct loop_piece) loop_pieces;

struct counted_function {
    const struct source_loops *loops;
    struct block_counts counts;
    uint32_t *owners; /* by block: the version that its work counts for, or 0 */
};

/* Straight code that does iterations but was in no version is given to one, in `owners`. */
void loop_pieces_find(struct counted_function *function, uint32_t loop, loop_pieces *pieces);

static inline bool loop_piece_is_straight(const struct loop_piece *piece) {
    return piece->loop == FLOW_NONE;
}
