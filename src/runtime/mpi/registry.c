#include "runtime/mpi/registry.h"

#include "runtime/mpi/record.h"

#include <sys/mman.h>

enum {
    SMALLEST_SHIFT = 5,
    SLAB_SHIFT = 16,
    FIRST_CAPACITY = 64,
};

struct registry registry;
/* For each power of two below a slab's size. A free piece starts with the next one's address. */
static void *free_pieces[SLAB_SHIFT];

static unsigned shift_of(size_t size) {
    return size <= 1 << SMALLEST_SHIFT ? SMALLEST_SHIFT : 64 - (unsigned)__builtin_clzll(size - 1);
}

static void *map_memory(size_t size) {
    long address =
        system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address >= 0)
        return system_pointer((uintptr_t)address);
    record_trouble(MPI_OUT_OF_MEMORY, 0);
    return NULL;
}

void *registry_allocate(size_t size) {
    unsigned shift = shift_of(size);
    if (shift >= SLAB_SHIFT)
        return map_memory(size);
    uint8_t *slab = free_pieces[shift] ? NULL : map_memory(1 << SLAB_SHIFT);
    for (size_t offset = 0; slab && offset < 1 << SLAB_SHIFT; offset += (size_t)1 << shift)
        registry_free(slab + offset, size);
    void **piece = free_pieces[shift];
    if (piece)
        free_pieces[shift] = *piece;
    return piece;
}

void registry_free(void *memory, size_t size) {
    unsigned shift = shift_of(size);
    if (memory && shift >= SLAB_SHIFT) {
        system_call(SYS_munmap, memory, size);
    } else if (memory) {
        *(void **)memory = free_pieces[shift];
        free_pieces[shift] = memory;
    }
}

static bool grow(struct handle_map *map) {
    struct handle_map grown = {.count = map->count,
                               .capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY};
    grown.entries = registry_allocate(grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    system_fill(grown.entries, 0, grown.capacity * sizeof *grown.entries);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            *registry_entry(&grown, map->entries[i].handle) = map->entries[i];
    registry_free(map->entries, map->capacity * sizeof *map->entries);
    *map = grown;
    return true;
}

/* Entries that had to pass the hole move back into it. */
static void remove_entry(struct handle_map *map, size_t hole) {
    size_t mask = map->capacity - 1;
    for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
        if (((i - registry_home(map, map->entries[i].handle)) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

bool registry_set(enum handle_class class, word handle, word value) {
    struct handle_map *map = &registry.maps[class];
    bool is_new = !registry_get(class, handle);
    if (is_new && !value)
        return true;
    if (is_new && 2 * map->count >= map->capacity && !grow(map))
        return false;
    struct handle_entry *entry = registry_entry(map, handle);
    map->count += is_new;
    if (value)
        *entry = (struct handle_entry){handle, value};
    else
        remove_entry(map, (size_t)(entry - map->entries));
    return true;
}
