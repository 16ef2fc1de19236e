/* Open addressing with linear probing. The capacity is a power of two, at most 3/4 of it used. */
#include "base/map.h"

#include "base/memory.h"

void map_deinit(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}

static size_t home_slot(const struct map *map, uint64_t key) {
    key = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return (size_t)(key >> 32) & (map->capacity - 1);
}

/* The key's entry, or the free one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key) {
    size_t slot = home_slot(map, key);
    while (map->entries[slot].value && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = memory_allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

static struct map_entry *claim(struct map *map, uint64_t key) {
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    struct map_entry *entry = probe(map, key);
    if (!entry->value) {
        entry->key = key;
        map->count++;
    }
    return entry;
}

uint32_t map_get(const struct map *map, uint64_t key) {
    return map->count ? probe(map, key)->value : 0;
}

void map_prefetch(const struct map *map, uint64_t key) {
    if (map->count)
        __builtin_prefetch(&map->entries[home_slot(map, key)]);
}

void map_set(struct map *map, uint64_t key, uint32_t value) {
    claim(map, key)->value = value;
}

uint32_t map_intern(struct map *map, uint64_t key, uint32_t fresh) {
    struct map_entry *entry = claim(map, key);
    if (!entry->value)
        entry->value = fresh;
    return entry->value;
}

void map_remove(struct map *map, uint64_t key) {
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->entries);
    /* Later entries of the run move up, unless that would put them before their home. */
    for (size_t slot = (hole + 1) & mask; map->entries[slot].value; slot = (slot + 1) & mask) {
        size_t home = home_slot(map, map->entries[slot].key);
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}
