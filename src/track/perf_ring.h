/* One ring buffer that the kernel writes perf records to. Positions count bytes, and never wrap. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>

struct perf_ring {
    int descriptor;
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* a power of two */
};

/* Takes over the descriptor even on failure, and then sets errno. */
MUST_USE bool perf_ring_init(struct perf_ring *ring, int descriptor, size_t size);
void perf_ring_deinit(struct perf_ring *ring);

/* The records from the tail to the head are readable. */
uint64_t perf_ring_head(const struct perf_ring *ring);
uint64_t perf_ring_tail(const struct perf_ring *ring);
void perf_ring_release(struct perf_ring *ring, uint64_t position);

static inline const void *perf_ring_at(const struct perf_ring *ring, uint64_t position) {
    return ring->data + (position & (ring->size - 1));
}

/* Records are aligned to 8 bytes, so a word never straddles the ring's end. */
static inline uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t position) {
    return *(const uint64_t *)perf_ring_at(ring, position);
}
static inline struct perf_event_header perf_ring_header(const struct perf_ring *ring,
                                                        uint64_t position) {
    return *(const struct perf_event_header *)perf_ring_at(ring, position);
}

/* The bytes in place, or in `scratch` if they straddle the end. */
struct span perf_ring_bytes(const struct perf_ring *ring, uint64_t position, size_t size,
                            struct buffer *scratch);
