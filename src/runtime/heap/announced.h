/* The addresses of the blocks that the collector knows, so that only their frees are reported.
 * Nothing here waits, so it holds across signals and forks. */
#pragma once

#include "runtime/waits/next.h"

#define ANNOUNCED_FILTER_BITS 16

/* How many announced blocks have each hash. */
INTERNAL extern _Atomic uint16_t announced_filter[1 << ANNOUNCED_FILTER_BITS];

ALWAYS_INLINE uint64_t announced_hash(const void *block) {
    return (uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15);
}

ALWAYS_INLINE _Atomic uint16_t *announced_counter(const void *block) {
    return &announced_filter[announced_hash(block) >> (64 - ANNOUNCED_FILTER_BITS)];
}

/* False if there is no memory. */
INTERNAL bool announced_add(const void *block);
/* False if it was not there. */
INTERNAL bool announced_remove(const void *block);
