/* Turns a sequence of spans, each with a key such as a state, into few rows. A long span is one
 * row. Short ones are summed by key over a slice of time, and the sums are laid end to end. */
#pragma once

#include "base/clock.h"
#include "base/vector.h"

#define STATE_SLICE_NS NS_PER_MS
#define STATE_SLICE_KEY_LIMIT 64

struct state_part {
    uint64_t key, duration_ns;
};

/* Set `write` and `context`, and zero the rest. */
struct state_slices {
    void (*write)(void *context, uint64_t begin_ns, struct state_part part);
    void *context;
    uint64_t begin_ns, end_ns;
    VECTOR(struct state_part) parts;
};

void state_slices_deinit(struct state_slices *slices);

/* A span must not begin before the last one ended. */
void state_slices_add(struct state_slices *slices, uint64_t key, uint64_t begin_ns,
                      uint64_t end_ns);
void state_slices_flush(struct state_slices *slices);
