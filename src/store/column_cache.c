#include "store/column_cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct column_cache {
    _Atomic int64_t bytes_left;
    pthread_mutex_t deriving;
    void *derived[DERIVED_COUNT];
    void (*destroyers[DERIVED_COUNT])(void *made);
    size_t slot_count;
    uint32_t *_Atomic slots[]; /* by block, then run block, and column; each is set once */
};

void column_cache_enable(struct result *result, size_t byte_limit) {
    size_t count = (result->blocks.count + result->run_blocks.count) * SAMPLE_COLUMN_COUNT;
    struct column_cache *cache = memory_allocate(1, sizeof *cache + count * sizeof *cache->slots);
    cache->bytes_left = (int64_t)byte_limit;
    cache->slot_count = count;
    pthread_mutex_init(&cache->deriving, NULL);
    result->column_cache = cache;
}

void column_cache_destroy(struct column_cache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; i < DERIVED_COUNT; i++)
        if (cache->derived[i])
            cache->destroyers[i](cache->derived[i]);
    pthread_mutex_destroy(&cache->deriving);
    for (size_t i = 0; i < cache->slot_count; i++)
        free(cache->slots[i]);
    free(cache);
}

static uint32_t *_Atomic *slot_of(const struct result *result, const struct result_block *block,
                                  enum sample_column column) {
    size_t index = ((uintptr_t)block - (uintptr_t)result->blocks.items) / sizeof *block;
    if (index >= result->blocks.count)
        index = result->blocks.count + (size_t)(block - result->run_blocks.items);
    return &result->column_cache->slots[index * SAMPLE_COLUMN_COUNT + column];
}

const uint32_t *column_cache_find(const struct result *result, const struct result_block *block,
                                  enum sample_column column) {
    return result->column_cache ? *slot_of(result, block, column) : NULL;
}

void column_cache_offer(const struct result *result, const struct result_block *block,
                        enum sample_column column, const uint32_t *values) {
    struct column_cache *cache = result->column_cache;
    int64_t size = block->count * (int64_t)sizeof *values;
    if (!cache)
        return;
    if (atomic_fetch_sub(&cache->bytes_left, size) >= size) {
        uint32_t *copy = memory_resize(NULL, block->count, sizeof *values), *absent = NULL;
        memcpy(copy, values, (size_t)size);
        if (atomic_compare_exchange_strong(slot_of(result, block, column), &absent, copy))
            return;
        free(copy);
    }
    cache->bytes_left += size;
}

const void *column_cache_derive(const struct result *result, enum derived_column column,
                                void *(*make)(const void *context), void (*destroy)(void *made),
                                const void *context) {
    struct column_cache *cache = result->column_cache;
    pthread_mutex_lock(&cache->deriving);
    if (!cache->derived[column])
        cache->derived[column] = make(context);
    cache->destroyers[column] = destroy;
    const void *made = cache->derived[column];
    pthread_mutex_unlock(&cache->deriving);
    return made;
}
