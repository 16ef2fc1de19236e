/* Maps a module's copies near it, and patches its pages in memory. Its file is never written. */
#include "runtime/loops/shared.h"

#include <sys/mman.h>
#include <sys/uio.h>

#define REACH (INT64_C(1) << 31)
#define SEARCH_STEP (UINT64_C(1) << 20)

enum {
    SHORT_JUMP = 0xeb,
    JUMP = 0xe9,
    JUMP_SIZE = 5,
    REMEMBERED_MODULES = 64,
};

/* A library that is unloaded and loaded again mostly returns to its place, and so to its copies. */
static struct {
    uintptr_t base;
    uint8_t *code;
} placed[REMEMBERED_MODULES];

void install_note_fate(struct loops_module *module, enum loops_fate fate) {
    if (fate > module->fate)
        module->fate = fate;
}

/* Another module may have nothing at these addresses, so the kernel does the reading. */
static bool holds(uintptr_t address, const uint8_t *bytes, size_t size) {
    uint8_t piece[256] = {0};
    for (size_t done = 0; done < size; done += sizeof piece) {
        size_t length = size - done < sizeof piece ? size - done : sizeof piece;
        struct iovec here = {piece, length}, there = {system_pointer(address + done), length};

        if (system_call(SYS_process_vm_readv, system_call(SYS_getpid), &here, 1, &there, 1) !=
            (long)length)
            return false;
        for (size_t i = 0; i < length; i++)
            if (piece[i] != bytes[done + i])
                return false;
    }
    return true;
}

static bool is_expected(const struct loops_module *module, uintptr_t base) {
    const struct loops_expected *expected =
        SHARED_TABLE(expected, struct loops_expected) + module->expected.first;
    for (uint32_t i = 0; i < module->expected.count; i++)
        if (!holds(base + expected[i].address,
                   SHARED_TABLE(bytes, uint8_t) + expected[i].bytes.first, expected[i].bytes.count))
            return false;
    return true;
}

static bool reaches(uintptr_t from, uintptr_t to) {
    int64_t distance = (int64_t)(to - from);
    return distance >= -REACH && distance < REACH;
}

static bool suits(const struct loops_module *module, uintptr_t base, uintptr_t code) {
    const struct loops_reference *references =
        SHARED_TABLE(references, struct loops_reference) + module->references.first;
    const struct loops_patch *patches =
        SHARED_TABLE(patches, struct loops_patch) + module->patches.first;
    for (uint32_t i = 0; i < module->references.count; i++)
        if (!reaches(code, base + references[i].address))
            return false;
    for (uint32_t i = 0; i < module->patches.count; i++)
        if (!patches[i].is_short &&
            !reaches(base + patches[i].address + JUMP_SIZE, code + patches[i].target))
            return false;
    return true;
}

static uint8_t *try_place(const struct loops_module *module, uintptr_t base, uintptr_t hint) {
    size_t size = LOOPS_EPOCH_DISTANCE + module->code.count;
    long start = system_call(SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start < 0)
        return NULL;
    if (suits(module, base, (uintptr_t)start + LOOPS_EPOCH_DISTANCE) &&
        threads_forgetful_page(system_pointer((uintptr_t)start)))
        return system_pointer((uintptr_t)start + LOOPS_EPOCH_DISTANCE);
    system_call(SYS_munmap, start, size);
    return NULL;
}

/* Below the module is best, since the heap grows from above a program. */
static uint8_t *find_place(const struct loops_module *module, uintptr_t base) {
    uintptr_t end = (base + module->end_address) & -SEARCH_STEP;
    uint8_t *code = NULL;
    for (uintptr_t gap = SEARCH_STEP; !code && gap < REACH && gap < end; gap += SEARCH_STEP)
        code = try_place(module, base, end - gap);
    for (uintptr_t gap = REACH / 2; !code && gap; gap -= SEARCH_STEP)
        code = try_place(module, base, end + gap);
    return code;
}

static void put_distance(uint8_t *field, uintptr_t from, uintptr_t to) {
    uint32_t distance = (uint32_t)(to - from);
    system_copy(field, &distance, sizeof distance);
}

static bool fill_code(const struct loops_module *module, uintptr_t base, uint8_t *code) {
    void (*const hooks[LOOPS_HOOK_COUNT])(void) = {loops_hook_adopt, loops_hook_begin,
                                                   loops_hook_step, loops_hook_access};
    const struct loops_reference *references =
        SHARED_TABLE(references, struct loops_reference) + module->references.first;
    system_copy(code, SHARED_TABLE(bytes, uint8_t) + module->code.first, module->code.count);
    system_copy(code, hooks, sizeof hooks);
    for (uint32_t i = 0; i < module->references.count; i++)
        put_distance(code + references[i].offset, (uintptr_t)code, base + references[i].address);
    return system_call(SYS_mprotect, code, module->code.count, PROT_READ | PROT_EXEC) == 0;
}

static bool protect(uintptr_t address, size_t size, int more) {
    return system_call(SYS_mprotect, address & -PAGE_BYTES, size + address % PAGE_BYTES,
                       PROT_READ | PROT_EXEC | more) == 0;
}

/* The first of what is expected identifies the module, and the others are its functions. */
static bool protect_functions(const struct loops_module *module, uintptr_t base, int more) {
    const struct loops_expected *expected =
        SHARED_TABLE(expected, struct loops_expected) + module->expected.first;
    bool is_allowed = true;
    for (uint32_t i = 1; i < module->expected.count; i++)
        is_allowed &= protect(base + expected[i].address, expected[i].bytes.count, more);
    return is_allowed;
}

static void put_jump(uint8_t *place, uintptr_t target) {
    *place = JUMP;
    put_distance(place + 1, (uintptr_t)place + JUMP_SIZE, target);
}

/* A function's patches only work together, so none is made unless all can be. */
static bool patch_functions(const struct loops_module *module, uintptr_t base, uintptr_t code) {
    const struct loops_patch *patches =
        SHARED_TABLE(patches, struct loops_patch) + module->patches.first;
    bool is_allowed = protect_functions(module, base, PROT_WRITE);
    for (uint32_t i = 0; is_allowed && i < module->patches.count; i++) {
        uint8_t *place = system_pointer(base + patches[i].address);
        if (patches[i].is_short) {
            place[0] = SHORT_JUMP;
            place[1] = (uint8_t)patches[i].target;
        } else {
            put_jump(place, code + patches[i].target);
        }
    }
    protect_functions(module, base, 0);
    return is_allowed;
}

void install_module(uint32_t index, uintptr_t base) {
    struct loops_module *module = &SHARED_TABLE(modules, struct loops_module)[index];
    if (!is_expected(module, base))
        return;
    bool is_remembered =
        index < REMEMBERED_MODULES && placed[index].code && placed[index].base == base;
    uint8_t *code = is_remembered ? placed[index].code : find_place(module, base);
    if (!code) {
        install_note_fate(module, LOOPS_NO_ROOM);
    } else if ((!is_remembered && !fill_code(module, base, code)) ||
               !patch_functions(module, base, (uintptr_t)code)) {
        install_note_fate(module, LOOPS_FORBIDDEN);
    } else {
        install_note_fate(module, LOOPS_INSTALLED);
        if (index < REMEMBERED_MODULES)
            placed[index] = (__typeof__(*placed)){base, code};
    }
}

bool install_jump(uintptr_t address, uintptr_t target) {
    if (!reaches(address + JUMP_SIZE, target) || !protect(address, JUMP_SIZE, PROT_WRITE))
        return false;
    put_jump(system_pointer(address), target);
    return protect(address, JUMP_SIZE, 0);
}
