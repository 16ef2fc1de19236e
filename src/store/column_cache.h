/* Decoded columns of a result that is queried again and again, and a few that are derived from its
 * tables. Any thread may use the cache.
 *
 * Queries read all blocks in turn, so evicting the oldest would never hit: once the cache is full,
 * what it has stays, and the rest is decoded each time. */
#pragma once

#include "store/result.h"

/* Call it before threads share the result, which then owns the cache and gets no more blocks. */
void column_cache_enable(struct result *result, size_t byte_limit);
/* Accepts NULL. */
void column_cache_destroy(struct column_cache *cache);

/* The values last as long as the result. NULL if they are not kept, or there is no cache. */
const uint32_t *column_cache_find(const struct result *result, const struct result_block *block,
                                  enum sample_column column);
void column_cache_offer(const struct result *result, const struct result_block *block,
                        enum sample_column column, const uint32_t *values);

enum derived_column {
    DERIVED_CALL_SHAPE,
    DERIVED_FOLDED_CALL_SHAPE,
    DERIVED_LOOP_CALL_SHAPE,
    DERIVED_FOLDED_LOOP_CALL_SHAPE,
    DERIVED_LOOPS,
    DERIVED_COUNT,
};

/* The first caller makes it while others wait; if it makes NULL, the next tries again. It lasts as
 * long as the result, which must have a cache. */
const void *column_cache_derive(const struct result *result, enum derived_column column,
                                void *(*make)(const void *context), void (*destroy)(void *made),
                                const void *context);
