/* Anonymous mappings. One without access only reserves addresses, and is not counted. */
#include "runtime/heap/allocator.h"
#include "runtime/heap/record.h"

#include <stdarg.h>
#include <sys/mman.h>

enum {
    REMAP_KEEPS_OLD = 4, /* MREMAP_DONTUNMAP, which older headers lack */
};

static uint64_t in_pages(size_t size) {
    return (size + system_page_size() - 1) & -system_page_size();
}

static bool record_unmap(void *address, size_t size) {
    return size && (uintptr_t)address % system_page_size() == 0 &&
           sonde_runtime_event(STREAM_HEAP_UNMAP, SITE_NONE, (uintptr_t)address, in_pages(size));
}

WRAPPER(void *, mmap, void *wanted, size_t size, int protection, int flags, int file,
        off_t offset) {
    if (record_thread.is_inside)
        return allocator_next()->mmap(wanted, size, protection, flags, file, offset);
    void *address = allocator_next()->mmap(wanted, size, protection, flags, file, offset);
    if (address == MAP_FAILED)
        return address;
    if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
        sonde_runtime_event(STREAM_HEAP_MAP, sonde_runtime_weighty_site(PROBE_CALLER),
                            (uintptr_t)address, in_pages(size));
    else if (flags & MAP_FIXED)
        record_unmap(address, size);
    return address;
}

__typeof__(wrap_mmap) wrap_mmap64 __asm__("mmap64") __attribute__((alias("mmap")));

WRAPPER(int, munmap, void *address, size_t size) {
    bool is_told = !record_thread.is_inside && record_unmap(address, size);
    int failure = allocator_next()->munmap(address, size);
    if (failure && is_told)
        sonde_runtime_event(STREAM_HEAP_UNDO, SITE_NONE, 0, 0);
    return failure;
}

WRAPPER(void *, mremap, void *old, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it errs in all but a run's first file */
    void *wanted = flags & (MREMAP_FIXED | REMAP_KEEPS_OLD) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    bool is_told =
        !record_thread.is_inside && !(flags & REMAP_KEEPS_OLD) && record_unmap(old, old_size);
    void *address = allocator_next()->mremap(old, old_size, size, flags, wanted);
    if (is_told && address == MAP_FAILED)
        sonde_runtime_event(STREAM_HEAP_UNDO, SITE_NONE, 0, 0);
    else if (is_told)
        sonde_runtime_event(STREAM_HEAP_REMAP, sonde_runtime_weighty_site(PROBE_CALLER),
                            (uintptr_t)address, in_pages(size));
    return address;
}
