/* Orders of plain numbers, for qsort, bsearch and vector_sort. */
#pragma once

#include "base/macros.h"

static inline int order_u32(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static inline int order_u32_falling(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)right, *(const uint32_t *)left);
}

static inline int order_u64(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline int order_u64_falling(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}
