/* Follows the loading and unloading of libraries.
 *
 * dlopen is not wrapped, since it would then search the wrapper's paths. But the start-up code of
 * every object calls __gmon_start__, if there is one, before the object's constructors. */
#include "runtime/calls/objects.h"

#include "runtime/calls/patch.h"
#include "runtime/calls/table.h"
#include "runtime/probe.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

static struct object describe(const struct dl_phdr_info *info) {
    struct object object = {info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0,
                            info->dlpi_phdr, info->dlpi_phnum};
    for (size_t i = 0; i < object.segment_count; i++) {
        const ElfW(Phdr) *segment = &object.segments[i];
        uintptr_t begin = object.bias + segment->p_vaddr, end = begin + segment->p_memsz;
        if (segment->p_type == PT_LOAD && begin < object.begin_address)
            object.begin_address = begin;
        if (segment->p_type == PT_LOAD && end > object.end_address)
            object.end_address = end;
    }
    return object;
}

const ElfW(Phdr) * object_segment(const struct object *object, uintptr_t address, size_t size) {
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        uintptr_t offset = address - object->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return segment;
    }
    return NULL;
}

struct search {
    uintptr_t address;
    struct object *object;
    size_t count;
};

static int try_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    *search->object = describe(info);
    search->object->number = ++search->count;
    return object_segment(search->object, search->address, 1) != NULL;
}

bool object_find(uintptr_t address, struct object *object) {
    return dl_iterate_phdr(try_object, &(struct search){address, object});
}

long object_open(const struct object *object) {
    return system_call(SYS_openat, AT_FDCWD, *object->name ? object->name : "/proc/self/exe",
                       O_RDONLY | O_CLOEXEC);
}

static int patch_each(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    ++*(size_t *)context;
    struct object object = describe(info);
    patch_object(&object);
    return 0;
}

/* The objects that the program starts with are patched together, as any constructor may call into
 * any of them. They are never unloaded, and stay first in the loader's list. */
static _Atomic size_t initial_count;

static void patch_initial(void) {
    size_t count = 0;
    /* The runtime's own start-up code comes here before it has found the collector. */
    if (initial_count || !sonde_runtime_watch_pauses(call_epoch))
        return;
    dl_iterate_phdr(patch_each, &count);
    initial_count = count;
}

/* A program that is linked with -pg has a __gmon_start__ of its own. */
__attribute__((constructor)) static void start(void) {
    patch_initial();
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __gmon_start__(void);
void __gmon_start__(void) {
    patch_initial();
    struct object object;
    if (object_find((uintptr_t)__builtin_return_address(0), &object) &&
        object.number > initial_count)
        patch_object(&object);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The objects before a dlclose, in the loader's order. */
struct census {
    struct extent {
        uintptr_t begin_address, end_address;
    } * extents;
    size_t count, capacity;
    size_t next; /* the first that has not been met again */
};

static int add_extent(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct census *census = context;
    struct object object = describe(info);
    if (census->count < census->capacity)
        census->extents[census->count] = (struct extent){object.begin_address, object.end_address};
    census->count++;
    return 0;
}

static void unload_up_to(struct census *census, size_t end) {
    for (; census->next < end; census->next++)
        call_table_unload(census->extents[census->next].begin_address,
                          census->extents[census->next].end_address);
}

static int meet_again(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct census *census = context;
    uintptr_t address = describe(info).begin_address;
    for (size_t i = census->next; i < census->count; i++)
        if (census->extents[i].begin_address == address) {
            unload_up_to(census, i);
            census->next++;
            break;
        }
    return 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int dlclose(void *library) {
    __typeof__(dlclose) *next = (__typeof__(dlclose) *)dlsym(RTLD_NEXT, "dlclose");
    struct census census = {0};
    dl_iterate_phdr(add_extent, &census);
    size_t capacity = 2 * census.count, size = capacity * sizeof *census.extents;
    long memory =
        system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    census = (struct census){system_pointer((uintptr_t)memory), 0, memory < 0 ? 0 : capacity};
    dl_iterate_phdr(add_extent, &census);
    int result = next(library);
    if (census.count <= census.capacity) {
        dl_iterate_phdr(meet_again, &census);
        unload_up_to(&census, census.count);
    } else {
        call_table_unload(0, UINTPTR_MAX);
    }
    if (memory >= 0)
        system_call(SYS_munmap, memory, size);
    return result;
}
