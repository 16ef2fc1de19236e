/* Puts the records of all rings on one time line.
 *
 * A drain first reads the clock (the watermark), then gathers from every ring the records stamped
 * before it, and delivers them in order. Whatever caused a record was published before that record
 * was stamped, so it is in the same drain or an earlier one: a sample always meets the mappings of
 * its moment, with no delay to wait out. */
#pragma once

#include "base/vector.h"

struct merge_entry {
    uint64_t time_ns; /* must not fall within one ring */
    void (*deliver)(void *ring, uint64_t position, uint64_t time_ns);
    void *ring;
    uint64_t position;
    size_t order;
};

/* A zeroed one is empty. */
struct merge {
    uint64_t watermark_ns;
    VECTOR(struct merge_entry) entries;
    /* Optional, for a source that orders itself: delivers what it has up to a time. */
    void (*advance)(void *streams, uint64_t time_ns);
    void *streams;
};

void merge_deinit(struct merge *merge);
void merge_add(struct merge *merge, struct merge_entry entry);
/* Leaves it empty. */
void merge_deliver(struct merge *merge);
