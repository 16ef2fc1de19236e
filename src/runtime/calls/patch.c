#include "runtime/calls/patch.h"

#include "runtime/calls/table.h"
#include "runtime/probe.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define ENTRIES_SECTION "__patchable_function_entries"
#define RELAY_SEARCH_STEP (UINT64_C(1) << 20)

/* .eh_frame_hdr, in the one form that linkers write. Addresses count from its beginning. */
struct frame_header {
    uint8_t version, encodings[3];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, frame;
    } rows[];
};

struct patcher {
    const struct object *object;
    const struct frame_header *frames; /* or NULL */
    uintptr_t target;                  /* or 0 */
};

static long map_file(long address, size_t size, int protection, long descriptor, size_t offset) {
    return system_call(SYS_mmap, address, size, protection, MAP_PRIVATE, descriptor, offset);
}

static bool is_in_reach(const struct object *object, uintptr_t target) {
    uintptr_t low = target < object->begin_address ? target : object->begin_address;
    uintptr_t high = target > object->end_address ? target : object->end_address;
    return high - low < CALL_PATCH_REACH;
}

/* The relay is mapped from this library's file, so that samples in it are known for what they are.
 * It goes below the object, out of the way of a program's heap. Returns its address, or 0. */
static uintptr_t map_relay(const struct object *object) {
    struct object own;
    uintptr_t original = (uintptr_t)call_hook_relay, within = original % CALL_HOOK_PAGE_SIZE;
    long descriptor = object_find(original, &own) ? object_open(&own) : -1;
    if (descriptor < 0)
        return 0;
    const ElfW(Phdr) *segment = object_segment(&own, original, 1);
    size_t offset = original - within - own.bias - segment->p_vaddr + segment->p_offset;
    long page = -1;
    for (uintptr_t hint = object->begin_address & -RELAY_SEARCH_STEP;
         page < 0 && hint > RELAY_SEARCH_STEP && is_in_reach(object, hint);) {
        hint -= RELAY_SEARCH_STEP;
        page =
            map_file((long)hint, CALL_HOOK_PAGE_SIZE, PROT_READ | PROT_WRITE, descriptor, offset);
        if (page >= 0 && !is_in_reach(object, (uintptr_t)page + within)) {
            system_call(SYS_munmap, page, CALL_HOOK_PAGE_SIZE);
            page = -1;
        }
    }
    system_call(SYS_close, descriptor);
    if (page < 0)
        return 0;
    uintptr_t relay = (uintptr_t)page + within;
    *(const void **)system_pointer(relay + CALL_HOOK_RELAY_TARGET) = call_hook_patched;
    return system_call(SYS_mprotect, page, CALL_HOOK_PAGE_SIZE, PROT_READ | PROT_EXEC) ? 0 : relay;
}

static uintptr_t find_target(const struct object *object) {
    static uintptr_t last_relay;
    if (is_in_reach(object, (uintptr_t)call_hook_patched))
        return (uintptr_t)call_hook_patched;
    if (!last_relay || !is_in_reach(object, last_relay))
        last_relay = map_relay(object);
    return last_relay;
}

static const struct frame_header *find_frames(const struct object *object) {
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b};
    for (size_t i = 0; i < object->segment_count; i++) {
        const void *header = system_pointer(object->bias + object->segments[i].p_vaddr);
        if (object->segments[i].p_type == PT_GNU_EH_FRAME &&
            memcmp(header, usual, sizeof usual) == 0)
            return header;
    }
    return NULL;
}

static bool begins_function(const struct frame_header *frames, const uint8_t *code) {
    ptrdiff_t wanted = code - (const uint8_t *)frames;
    for (size_t low = 0, high = frames->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (frames->rows[middle].function == wanted)
            return true;
        if (frames->rows[middle].function < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* The listed address is that of the first no-op. Some may lie before the function's entry, which
 * only the unwind data tells: a call across it would be entered in the middle. */
static bool patch_function(const struct patcher *patcher, uintptr_t address) {
    const ElfW(Phdr) *segment = object_segment(patcher->object, address, CALL_PATCH_SIZE);
    if (!segment || !(segment->p_flags & PF_X) || !patcher->frames || !patcher->target)
        return false;
    uint8_t *code = system_pointer(address);
    const uint8_t *end =
        system_pointer(patcher->object->bias + segment->p_vaddr + segment->p_memsz);
    if (object_segment(patcher->object, address - CALL_PATCH_LANDING_SIZE, 1) &&
        call_patch_is_landing(code - CALL_PATCH_LANDING_SIZE))
        code -= CALL_PATCH_LANDING_SIZE;
    for (size_t size; !begins_function(patcher->frames, code); code += size)
        if (!(size = call_patch_nop_size(code)) || code + size + CALL_PATCH_SIZE > end)
            return false;
    return call_patch_write(code + (call_patch_is_landing(code) ? CALL_PATCH_LANDING_SIZE : 0),
                            patcher->target);
}

static bool set_writable(const struct object *object, bool writable) {
    bool succeeded = true;
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        uintptr_t begin = object->bias + segment->p_vaddr, within = begin % CALL_HOOK_PAGE_SIZE;
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_X | PF_W)) == PF_X)
            succeeded &= !system_call(SYS_mprotect, begin - within, segment->p_memsz + within,
                                      PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0));
    }
    return succeeded;
}

/* Returns how many functions are left as they were. */
static size_t patch_section(const struct object *object, const ElfW(Shdr) * section) {
    uintptr_t address = object->bias + section->sh_addr;
    if (!object_segment(object, address, section->sh_size))
        return 0;
    struct patcher patcher = {object, find_frames(object), find_target(object)};
    if (!set_writable(object, true))
        patcher.target = 0;
    size_t missed = 0;
    for (size_t at = 0; at + sizeof(uintptr_t) <= section->sh_size; at += sizeof(uintptr_t)) {
        uintptr_t entry;
        __builtin_memcpy(&entry, system_pointer(address + at), sizeof entry);
        /* The linker leaves no address for a function that it has discarded. */
        if (object_segment(object, entry, 1) && entry != object->bias)
            missed += !patch_function(&patcher, entry);
    }
    set_writable(object, false);
    return missed;
}

static bool fits(size_t offset, size_t size, size_t file_size) {
    return offset <= file_size && size <= file_size - offset;
}

/* Section headers are not loaded. The file counts as the object's if its segments are the same. */
static size_t patch_by_file(const struct object *object, const uint8_t *file, size_t size) {
    const ElfW(Ehdr) *header = (const void *)file;
    size_t segments_size = object->segment_count * sizeof(ElfW(Phdr)), missed = 0;
    if (size < sizeof *header || !fits(header->e_phoff, segments_size, size) ||
        memcmp(file + header->e_phoff, object->segments, segments_size) != 0 ||
        !fits(header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), size) ||
        header->e_shstrndx >= header->e_shnum)
        return 0;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        size_t name = sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        if (fits(name, sizeof ENTRIES_SECTION, size) &&
            memcmp(file + name, ENTRIES_SECTION, sizeof ENTRIES_SECTION) == 0)
            missed += patch_section(object, &sections[i]);
    }
    return missed;
}

void patch_object(const struct object *object) {
    struct channel *channel = sonde_runtime_watch_pauses(call_epoch);
    long descriptor = channel ? object_open(object) : -1;
    if (descriptor < 0)
        return;
    struct stat status = {0};
    system_call(SYS_fstat, descriptor, &status);
    size_t size = (size_t)status.st_size;
    long file = map_file(0, size, PROT_READ, descriptor, 0);
    system_call(SYS_close, descriptor);
    if (file < 0)
        return;
    channel->unpatched_functions += patch_by_file(object, system_pointer((uintptr_t)file), size);
    system_call(SYS_munmap, file, size);
}
