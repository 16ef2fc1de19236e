/* Memory, and what is known of each handle. All of it is the process's, and is used between
 * registry_lock and registry_unlock. No MPI function is called in between. */
#pragma once

#include "runtime/mpi/library.h"

enum handle_class {
    HANDLE_COMMUNICATOR,
    HANDLE_WINDOW,
    HANDLE_REQUEST,
    HANDLE_MEMBERS, /* no handle: a hash of a communicator's members */
    HANDLE_CLASS_COUNT,
};

struct registry {
    bool is_shared; /* threads may call MPI at the same time */
    atomic_bool is_locked;
    struct handle_map {
        struct handle_entry {
            word handle, value; /* a free entry has the value 0 */
        } * entries;
        size_t count, capacity;
    } maps[HANDLE_CLASS_COUNT];
};
extern struct registry registry;

static inline void registry_lock(void) {
    while (registry.is_shared &&
           atomic_exchange_explicit(&registry.is_locked, true, memory_order_acquire))
        system_call(SYS_sched_yield, 0);
}

static inline void registry_unlock(void) {
    if (registry.is_shared)
        atomic_store_explicit(&registry.is_locked, false, memory_order_release);
}

/* Not zeroed. NULL if there is no memory, which the collector is then told. */
void *registry_allocate(size_t size);
/* Accepts NULL. */
void registry_free(void *memory, size_t size);

static inline size_t registry_home(const struct handle_map *map, word handle) {
    return (handle * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

/* The handle's entry, or the free one where it belongs. The map must have a capacity. */
static inline struct handle_entry *registry_entry(const struct handle_map *map, word handle) {
    size_t index = registry_home(map, handle);
    while (map->entries[index].value && map->entries[index].handle != handle)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static inline word registry_get(enum handle_class class, word handle) {
    const struct handle_map *map = &registry.maps[class];
    return map->count ? registry_entry(map, handle)->value : 0;
}

/* A value of 0 removes. Only adding can fail. */
bool registry_set(enum handle_class class, word handle, word value);
