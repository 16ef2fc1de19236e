#include "profile/large_array.h"

#include <sys/mman.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

void *large_array_allocate(size_t count, size_t item_size) {
    char *items = memory_allocate(count, item_size);
    size_t size = count * item_size;
    size_t skipped = -(uintptr_t)items % HUGE_PAGE_SIZE;
    if (size >= skipped + HUGE_PAGE_SIZE)
        madvise(items + skipped, (size - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    return items;
}
