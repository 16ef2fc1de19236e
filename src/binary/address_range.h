/* The search that all tables of addresses share. */
#pragma once

#include "base/vector.h"

#include <string.h>

struct address_range {
    uint64_t begin, end;
};

typedef VECTOR(struct address_range) address_range_vector;

static inline bool address_range_holds(struct address_range range, uint64_t address) {
    return range.begin <= address && address < range.end;
}

/* These take items whose first member is a 64-bit address, or a range. */

static inline int address_compare(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* How many of the sorted items begin at or before `address`. */
static inline size_t address_rank(const void *items, size_t count, size_t item_size,
                                  uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t begin = 0;
        memcpy(&begin, (const uint8_t *)items + middle * item_size, sizeof begin);
        if (begin <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The item whose range holds `address`, or NULL. Ranges may nest a few deep. */
static inline void *address_find(void *items, size_t count, size_t item_size, uint64_t address) {
    enum {
        NESTING_LIMIT = 8
    };
    size_t rank = address_rank(items, count, item_size, address);
    for (size_t back = 1; back <= MIN(rank, (size_t)NESTING_LIMIT); back++) {
        struct address_range *range = (void *)((uint8_t *)items + (rank - back) * item_size);
        if (address < range->end)
            return range;
    }
    return NULL;
}

#define ADDRESS_RANK(vector, address)                                                              \
    address_rank((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector), address)
#define ADDRESS_FIND(vector, address)                                                              \
    ((__typeof__((vector)->items))address_find((vector)->items, (vector)->count,                   \
                                               VECTOR_ITEM_SIZE(vector), address))
