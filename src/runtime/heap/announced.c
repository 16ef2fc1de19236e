/* A series of tables, each four times the last, in each of which an address has one cache line. It
 * lies in the first that had room, and never moves. Addresses are stored inverted, so that a leak
 * checker or garbage collector does not take them for pointers. */
#include "runtime/heap/announced.h"

#include "arch/system.h"

#include <sys/mman.h>

enum {
    BUCKET_SLOTS = 8,
    FIRST_TABLE_BITS = 10,
    TABLE_LIMIT = 10,
};

struct bucket {
    _Atomic uintptr_t slots[BUCKET_SLOTS];
};

_Atomic uint16_t announced_filter[1 << ANNOUNCED_FILTER_BITS];
static struct bucket *_Atomic tables[TABLE_LIMIT];

static unsigned bits_of(size_t table) {
    return FIRST_TABLE_BITS + 2 * (unsigned)table;
}

/* Blocks lie at even distances, which one multiplication would leave in clusters. */
static _Atomic uintptr_t *slots_of(size_t table, const void *block) {
    uint64_t hash = announced_hash(block);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return tables[table][hash >> (64 - bits_of(table))].slots;
}

static bool make_table(size_t table) {
    size_t size = sizeof(struct bucket) << bits_of(table);
    long address = system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct bucket *none = NULL;
    if (address >= 0 &&
        !atomic_compare_exchange_strong(&tables[table], &none, system_pointer((uintptr_t)address)))
        system_call(SYS_munmap, address, size);
    return tables[table];
}

bool announced_add(const void *block) {
    for (size_t table = 0; table < TABLE_LIMIT && (tables[table] || make_table(table)); table++) {
        _Atomic uintptr_t *slots = slots_of(table, block);
        for (size_t i = 0; i < BUCKET_SLOTS; i++) {
            uintptr_t none = 0;
            if (!slots[i] && atomic_compare_exchange_strong(&slots[i], &none, ~(uintptr_t)block)) {
                ++*announced_counter(block);
                return true;
            }
        }
    }
    return false;
}

/* Only the thread that frees a block touches its slot. */
bool announced_remove(const void *block) {
    for (size_t table = 0; table < TABLE_LIMIT && tables[table]; table++) {
        _Atomic uintptr_t *slots = slots_of(table, block);
        for (size_t i = 0; i < BUCKET_SLOTS; i++) {
            if (slots[i] == ~(uintptr_t)block) {
                atomic_store_explicit(&slots[i], 0, memory_order_release);
                --*announced_counter(block);
                return true;
            }
        }
    }
    return false;
}
