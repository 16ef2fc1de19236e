/* A hash map from 64-bit keys to non-zero 32-bit values, which are mostly indexes into a vector.
 * A zeroed map is empty. */
#pragma once

#include "base/macros.h"

struct __attribute__((packed, aligned(4))) map_entry {
    uint64_t key;
    uint32_t value; /* 0 in a free entry */
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* Leaves the map empty. */
void map_deinit(struct map *map);

/* 0 if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
/* Starts to load the key's entry into the cache, so that lookups of several keys overlap. */
void map_prefetch(const struct map *map, uint64_t key);
void map_set(struct map *map, uint64_t key, uint32_t value);
/* Returns the key's value, after setting it to `fresh` if it was absent. */
uint32_t map_intern(struct map *map, uint64_t key, uint32_t fresh);
void map_remove(struct map *map, uint64_t key);

/* Numbers keys 1, 2, 3, ... as they first come, in a map that gets no others. */
static inline uint32_t map_number(struct map *map, uint64_t key) {
    return map_intern(map, key, (uint32_t)map->count + 1);
}

static inline uint64_t map_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}
