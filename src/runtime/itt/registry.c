#include "runtime/itt/registry.h"

#include "arch/system.h"
#include "wire/stream.h"

#include <string.h>
#include <sys/mman.h>

enum {
    BUCKETS = 16384,
    SLAB_SIZE = 1 << 20,
    SLAB_LIMIT = 256,
    ALIGNMENT = 16, /* a handle's number is its position in these units, plus one */
};

static struct handle *_Atomic buckets[BUCKETS];
static uint8_t *_Atomic slabs[SLAB_LIMIT];
static _Atomic size_t used;

static uint8_t *slab_at(size_t index) {
    uint8_t *none = NULL;
    long address = slabs[index] ? -1
                                : system_call(SYS_mmap, 0, SLAB_SIZE, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (address >= 0 &&
        !atomic_compare_exchange_strong(&slabs[index], &none, system_pointer((uintptr_t)address)))
        system_call(SYS_munmap, address, SLAB_SIZE);
    return slabs[index];
}

static struct handle *allocate(size_t length) {
    size_t size = (sizeof(struct handle) + length + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
    for (;;) {
        size_t position = atomic_fetch_add(&used, size);
        uint8_t *slab = position / SLAB_SIZE < SLAB_LIMIT ? slab_at(position / SLAB_SIZE) : NULL;
        if (!slab)
            return NULL;
        if (position % SLAB_SIZE + size <= SLAB_SIZE) {
            struct handle *handle = (struct handle *)(slab + position % SLAB_SIZE);
            handle->number = (int)(position / ALIGNMENT) + 1;
            return handle;
        }
    }
}

static struct handle *create(enum handle_kind kind, const char *name, size_t length) {
    struct handle *handle = allocate(length);
    if (!handle)
        return NULL;
    handle->kind = kind;
    system_copy(handle->name, name, length);
    if (kind == HANDLE_DOMAIN)
        handle->domain = (struct itt_domain){1, handle->name};
    else if (kind == HANDLE_COUNTER)
        handle->counter.name = handle->name;
    else
        handle->string = (struct itt_string){handle->name, .spare_pointer = handle};
    return handle;
}

struct handle *registry_find(enum handle_kind kind, const char *name, size_t length) {
    if (!name)
        return NULL;
    length = strnlen(name, length <= STREAM_NAME_LIMIT ? length : STREAM_NAME_LIMIT + 1);
    uint32_t hash = kind;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)name[i]) * 16777619;
    struct handle *_Atomic *bucket = &buckets[(hash ^ hash >> 16) % BUCKETS];
    for (struct handle *first = *bucket, *fresh = NULL;;) {
        for (struct handle *handle = first; handle; handle = handle->next)
            if (handle->kind == kind && strncmp(handle->name, name, length) == 0 &&
                !handle->name[length])
                return handle;
        fresh = fresh ? fresh : create(kind, name, length);
        if (!fresh)
            return NULL;
        fresh->next = first;
        if (atomic_compare_exchange_strong(bucket, &first, fresh))
            return fresh;
    }
}

const struct handle *registry_numbered(int number) {
    size_t position = ((size_t)number - 1) * ALIGNMENT;
    if (number <= 0 || position / SLAB_SIZE >= SLAB_LIMIT || !slabs[position / SLAB_SIZE] ||
        position % SLAB_SIZE + sizeof(struct handle) > SLAB_SIZE)
        return NULL;
    const struct handle *handle =
        (const void *)(slabs[position / SLAB_SIZE] + position % SLAB_SIZE);
    return handle->number == number ? handle : NULL;
}
