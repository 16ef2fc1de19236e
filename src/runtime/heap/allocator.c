#include "runtime/heap/allocator.h"

#include "runtime/heap/record.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOOK_UP(name) (next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name))

enum {
    EARLY_ALIGNMENT = 16
};

const struct allocator *_Atomic allocator_found;
_Alignas(EARLY_ALIGNMENT) char allocator_early_room[ALLOCATOR_EARLY_SIZE];
static _Atomic size_t early_used;
/* Volatile, as the compiler believes that dlsym does not come back here. */
static THREAD_LOCAL volatile bool is_looking_up;

static void *early_malloc(size_t size) {
    if (size >= ALLOCATOR_EARLY_SIZE)
        return NULL;
    size_t room = (size / EARLY_ALIGNMENT + 1) * EARLY_ALIGNMENT;
    size_t offset = atomic_fetch_add(&early_used, room);
    return offset + room <= ALLOCATOR_EARLY_SIZE ? allocator_early_room + offset : NULL;
}

static void *early_calloc(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? NULL : early_malloc(size);
}

static void *early_realloc(void *block, size_t size) {
    return block ? NULL : early_malloc(size);
}

static void early_free(void *block) {
    (void)block;
}

static void *early_mmap(void *address, size_t size, int protection, int flags, int file,
                        off_t offset) {
    return system_pointer(
        (uintptr_t)syscall(SYS_mmap, address, size, protection, flags, file, offset));
}

static int early_munmap(void *address, size_t size) {
    return (int)syscall(SYS_munmap, address, size);
}

/* The block's size is not known, but all up to the room's end can be read. */
void *allocator_move_early(void *block, size_t size) {
    size_t readable = (size_t)(allocator_early_room + ALLOCATOR_EARLY_SIZE - (char *)block);
    void *moved = allocator_next()->malloc(size);
    if (moved)
        system_copy(moved, block, size < readable ? size : readable);
    return moved;
}

/* Starting a thread allocates, so this runs while there is one. */
const struct allocator *allocator_find(void) {
    static const struct allocator early = {early_malloc,  early_free,         early_calloc,
                                           early_realloc, .mmap = early_mmap, early_munmap};
    static struct allocator next;
    if (is_looking_up)
        return &early;
    int saved_errno = errno;
    bool was_inside = record_thread.is_inside;
    is_looking_up = record_thread.is_inside = true;
    LOOK_UP(malloc);
    LOOK_UP(free);
    LOOK_UP(calloc);
    LOOK_UP(realloc);
    LOOK_UP(memalign);
    LOOK_UP(aligned_alloc);
    LOOK_UP(posix_memalign);
    LOOK_UP(valloc);
    LOOK_UP(pvalloc);
    LOOK_UP(mmap);
    LOOK_UP(munmap);
    LOOK_UP(mremap);
    is_looking_up = false;
    record_thread.is_inside = was_inside;
    errno = saved_errno;
    allocator_found = &next;
    return &next;
}

/* An executable that takes a function's address may stand for it with a stub, which is undefined.
 */
bool allocator_is_overridden(const char *name) {
    Dl_info first, own;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(dlsym(RTLD_DEFAULT, name), &first, (void **)&symbol, RTLD_DL_SYMENT) &&
           dladdr(allocator_early_room, &own) && first.dli_fbase != own.dli_fbase && symbol &&
           symbol->st_shndx != SHN_UNDEF;
}

bool allocator_lies_in(const void *function, const char *name) {
    Dl_info place;
    return dladdr(function, &place) && place.dli_fname && strstr(place.dli_fname, name);
}

/* A leak checker excuses the dynamic linker's blocks, which it knows by the caller. */
static int spare_loader(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    for (size_t i = 0; object->dlpi_addr == getauxval(AT_BASE) && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            record_limits.spared_code = object->dlpi_addr + segment->p_vaddr;
            record_limits.spared_size = segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void start(void) {
    int saved_errno = errno;
    if (allocator_lies_in((void *)allocator_next()->malloc, "san.so"))
        dl_iterate_phdr(spare_loader, NULL);
    if (allocator_is_overridden("malloc"))
        sonde_runtime_event(STREAM_HEAP_HIDDEN, SITE_NONE, 0, 0);
    errno = saved_errno;
}
