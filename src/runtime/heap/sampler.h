/* Chooses the small blocks to report, and what each stands for.
 *
 * A thread's allocations are divided by caller and stack depth into strata, so that a busy place
 * seldom thins out a quiet one. A stratum's first blocks stand for themselves. After them its bytes
 * are laid end to end and cut into windows, each with one point at random. A block stands for the
 * windows whose points it holds. So every byte's expected weight is 1, whatever the pattern of
 * sizes, and the stratum's total is right to within one window.
 *
 * Windows grow slowly until about one block in SAMPLER_BLOCKS_PER_POINT holds a point. */
#pragma once

#include "runtime/waits/next.h"

#define SAMPLER_EXACT_BLOCKS 512
#define SAMPLER_BLOCKS_PER_POINT 128
#define SAMPLER_WINDOW_LIMIT (1 << 20)
#define SAMPLER_GROWTH 128 /* a window differs from the last by this part of it */

/* A zeroed one is new. */
struct stratum {
    int32_t left;          /* bytes before the next point */
    uint32_t window, rest; /* the point's window, and its bytes from the point on */
    uint16_t blocks;       /* since the last point */
    uint16_t exact_count;
};

/* Whether the block, of less than 2^31 bytes, is to be weighed. */
ALWAYS_INLINE bool sampler_meets_point(struct stratum *stratum, size_t size) {
    stratum->blocks++;
    stratum->left -= (int32_t)size;
    return stratum->left < 0;
}

static inline void sampler_open_window(struct stratum *stratum, uint32_t window, uint64_t *seed) {
    uint64_t random = *seed += UINT64_C(0x9e3779b97f4a7c15);
    random = (random ^ random >> 32) * UINT64_C(0xd6e8feb86659fd93);
    random = (random ^ random >> 32) * UINT64_C(0xd6e8feb86659fd93);
    stratum->window = window < SAMPLER_WINDOW_LIMIT ? window : SAMPLER_WINDOW_LIMIT;
    uint32_t offset = (uint32_t)((random >> 32) * stratum->window >> 32);
    stratum->left += (int32_t)(stratum->rest + offset);
    stratum->rest = stratum->window - offset;
    stratum->blocks = 0;
}

static inline uint32_t sampler_next_window(const struct stratum *stratum) {
    uint32_t window = stratum->window;
    if (stratum->blocks < SAMPLER_BLOCKS_PER_POINT)
        return window + window / SAMPLER_GROWTH + 1;
    if (stratum->blocks < 4 * SAMPLER_BLOCKS_PER_POINT)
        return window - window / SAMPLER_GROWTH;
    return window - window / 2;
}

/* The bytes that a block which has met a point stands for. */
static inline uint32_t sampler_weigh(struct stratum *stratum, uint32_t size, uint64_t *seed) {
    if (stratum->exact_count < SAMPLER_EXACT_BLOCKS) {
        stratum->left = 0;
        stratum->window += size < SAMPLER_WINDOW_LIMIT ? size : SAMPLER_WINDOW_LIMIT;
        if (++stratum->exact_count == SAMPLER_EXACT_BLOCKS)
            sampler_open_window(stratum, stratum->window / SAMPLER_EXACT_BLOCKS, seed);
        return size;
    }
    uint32_t weight = 0;
    while (stratum->left < 0) {
        weight += stratum->window;
        sampler_open_window(stratum, sampler_next_window(stratum), seed);
    }
    return weight;
}
