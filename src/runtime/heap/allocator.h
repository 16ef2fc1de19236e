/* The allocator and the mapping functions that the wrappers stand in front of. */
#pragma once

#include "runtime/waits/next.h"

#include <sys/types.h>

struct allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    void *(*mmap)(void *address, size_t size, int protection, int flags, int file, off_t offset);
    int (*munmap)(void *address, size_t size);
    void *(*mremap)(void *address, size_t old_size, size_t size, int flags, ...);
};

INTERNAL extern const struct allocator *_Atomic allocator_found;
/* Within dlsym, it gives one that serves from `allocator_early_room`. */
INTERNAL __attribute__((cold)) const struct allocator *allocator_find(void);

ALWAYS_INLINE const struct allocator *allocator_next(void) {
    const struct allocator *found = allocator_found;
    return LIKELY(found) ? found : allocator_find();
}

#define ALLOCATOR_EARLY_SIZE 16384
INTERNAL extern char allocator_early_room[ALLOCATOR_EARLY_SIZE];

/* Such a block is never freed. */
ALWAYS_INLINE bool allocator_is_early(const void *block) {
    return (uintptr_t)block - (uintptr_t)allocator_early_room < ALLOCATOR_EARLY_SIZE;
}
INTERNAL void *allocator_move_early(void *block, size_t size);

/* Whether the program's calls of a function go to a definition that comes before this library. */
INTERNAL bool allocator_is_overridden(const char *name);
/* Whether the path of the library that holds a function has this in it. */
INTERNAL bool allocator_lies_in(const void *function, const char *name);
