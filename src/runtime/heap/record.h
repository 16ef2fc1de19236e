/* The steps that all the wrappers of the allocator share. wire/heap.h has their events. */
#pragma once

#include "runtime/heap/announced.h"
#include "runtime/heap/sampler.h"
#include "runtime/link.h"
#include "runtime/probe.h"

#define RECORD_STRATUM_BITS 7

struct record_thread {
    /* In the allocator, whose calls of itself and of mmap are not the program's. */
    volatile bool is_inside;
    uint64_t seed;
    struct stratum strata[1 << RECORD_STRATUM_BITS];
};
INTERNAL extern THREAD_LOCAL struct record_thread record_thread;

/* Until the collector's settings are known, every block takes the slow way. */
struct record_limits {
    size_t smallest_size, exact_size;
    uintptr_t spared_code, spared_size; /* whose calls are passed on untouched */
};
INTERNAL extern struct record_limits record_limits;

INTERNAL void record_chosen_block(void *block, size_t size, struct stratum *stratum,
                                  const void *caller);
INTERNAL bool record_announced_free(void *block);
/* After a record_free that was true, if the block has not been freed after all. */
INTERNAL void record_undo_free(void *block);

/* False if the call is only to be passed on. Otherwise record_leave must follow it. */
ALWAYS_INLINE bool record_enter(const void *caller) {
    if (!LIKELY(!record_thread.is_inside &&
                (uintptr_t)caller - record_limits.spared_code >= record_limits.spared_size))
        return false;
    record_thread.is_inside = true;
    return true;
}

/* Returns the block, which is NULL if none was allocated. */
ALWAYS_INLINE void *record_leave(void *block, size_t size, const void *caller) {
    if (LIKELY(block) && size >= record_limits.smallest_size) {
        uint64_t place = (uintptr_t)caller ^ (uintptr_t)__builtin_frame_address(0) << 20;
        struct stratum *stratum =
            &record_thread
                 .strata[place * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECORD_STRATUM_BITS)];
        if (size >= record_limits.exact_size)
            record_chosen_block(block, size, NULL, caller);
        else if (!LIKELY(!sampler_meets_point(stratum, size)))
            record_chosen_block(block, size, stratum, caller);
    }
    record_thread.is_inside = false;
    return block;
}

/* In a wrapper: the value of `call`, which allocates `size` bytes. */
#define RECORD_ALLOCATION(call, size)                                                              \
    (record_enter(PROBE_CALLER) ? record_leave(call, size, PROBE_CALLER) : (call))

/* Before a block is freed. True if the collector knew it. */
ALWAYS_INLINE bool record_free(void *block) {
    return !LIKELY(!atomic_load_explicit(announced_counter(block), memory_order_relaxed)) &&
           record_announced_free(block);
}

/* In a wrapper: a call that frees, during which the allocator may map and unmap. */
#define RECORD_INSIDE(call)                                                                        \
    do {                                                                                           \
        bool was_inside = record_thread.is_inside;                                                 \
        record_thread.is_inside = true;                                                            \
        (call);                                                                                    \
        record_thread.is_inside = was_inside;                                                      \
    } while (0)
