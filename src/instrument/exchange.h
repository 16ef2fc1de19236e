/* The collector's end of the segment of wire/loops.h: the plan goes in, and counts come out. */
#pragma once

#include "instrument/plan.h"

struct instrument_exchange {
    const struct instrument_plan *plan;
    struct loops_header layout; /* as it was before the program could write to it */
    void *segment;
};

/* Gives the size that the segment must have. Only what is touched takes memory. */
size_t exchange_init(struct instrument_exchange *exchange, const struct instrument_plan *plan,
                     bool is_cramped);
/* The segment is all zeros, and stays the caller's. */
void exchange_fill(struct instrument_exchange *exchange, void *segment);

/* Why the functions of one of the plan's modules went uncounted, as in a refusal; or NULL. */
const char *exchange_obstacle(const struct instrument_exchange *exchange, uint32_t module);
/* Whether there were so many threads that some had to share counters, and may have lost counts. */
bool exchange_is_crowded(const struct instrument_exchange *exchange);

struct stretch_count {
    uint64_t runs;
    uint64_t taken; /* of those, how many took the conditional branch at its end */
};

/* Fills in an array by the plan's stretches with the sums of all threads so far. */
void exchange_read_counts(const struct instrument_exchange *exchange, struct stretch_count *counts);
