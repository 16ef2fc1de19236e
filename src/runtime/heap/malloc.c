/* The C library's allocator, through which Fortran's `allocate` goes too. */
#include "runtime/heap/allocator.h"
#include "runtime/heap/record.h"

#include <errno.h>

WRAPPER(void *, malloc, size_t size) {
    return RECORD_ALLOCATION(allocator_next()->malloc(size), size);
}

WRAPPER(void *, calloc, size_t count, size_t size) {
    return RECORD_ALLOCATION(allocator_next()->calloc(count, size), count * size);
}

WRAPPER(void *, memalign, size_t alignment, size_t size) {
    return RECORD_ALLOCATION(allocator_next()->memalign(alignment, size), size);
}

WRAPPER(void *, aligned_alloc, size_t alignment, size_t size) {
    return RECORD_ALLOCATION(allocator_next()->aligned_alloc(alignment, size), size);
}

WRAPPER(void *, valloc, size_t size) {
    return RECORD_ALLOCATION(allocator_next()->valloc(size), size);
}

WRAPPER(void *, pvalloc, size_t size) {
    return RECORD_ALLOCATION(allocator_next()->pvalloc(size), size);
}

WRAPPER(int, posix_memalign, void **block, size_t alignment, size_t size) {
    if (!record_enter(PROBE_CALLER))
        return allocator_next()->posix_memalign(block, alignment, size);
    int failure = allocator_next()->posix_memalign(block, alignment, size);
    record_leave(failure ? NULL : *block, size, PROBE_CALLER);
    return failure;
}

/* The old block is freed, and the new one counts in full. */
ALWAYS_INLINE void *reallocate(void *old, size_t size, const void *caller) {
    if (allocator_is_early(old))
        return allocator_move_early(old, size);
    bool was_known = record_free(old);
    if (!record_enter(caller))
        return allocator_next()->realloc(old, size);
    void *block = allocator_next()->realloc(old, size);
    if (!block && size && was_known)
        record_undo_free(old);
    return record_leave(block, size, caller);
}

WRAPPER(void *, realloc, void *old, size_t size) {
    return reallocate(old, size, PROBE_CALLER);
}

WRAPPER(void, free, void *block) {
    if (allocator_is_early(block))
        return;
    record_free(block);
    RECORD_INSIDE(allocator_next()->free(block));
}

/* It jumps to the first realloc of the process, which may be the program's own. */
WRAPPER(void *, reallocarray, void *old, size_t count, size_t size) {
    static void *(*volatile const first)(void *, size_t) = wrap_realloc;
    if (!__builtin_mul_overflow(count, size, &size))
        return first(old, size);
    errno = ENOMEM;
    return NULL;
}

WRAPPER(void, free_sized, void *block, size_t size) {
    static void (*volatile const first)(void *) = wrap_free;
    (void)size;
    first(block);
}

WRAPPER(void, free_aligned_sized, void *block, size_t alignment, size_t size) {
    (void)alignment;
    wrap_free_sized(block, size);
}
