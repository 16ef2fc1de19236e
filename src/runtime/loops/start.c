/* Finds the modules that have copies: at the start, and whenever the loader has mapped others. No
 * code of theirs has run by then, so no thread can be in what is patched. */
#include "runtime/loops/shared.h"

#include <link.h>
#include <sys/mman.h>

struct loops_header *shared;

static void visit_modules(void) {
    const struct loops_module *modules = SHARED_TABLE(modules, struct loops_module);
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        for (uint32_t i = 0; i < shared->module_count; i++)
            if ((uintptr_t)map->l_ld - map->l_addr == modules[i].dynamic_address)
                install_module(i, map->l_addr);
}

/* The loader's compiler may know that the function which this replaces changes no register. */
__attribute__((no_caller_saved_registers, force_align_arg_pointer)) static void
on_loader_change(void) {
    if (_r_debug.r_state == RT_CONSISTENT)
        visit_modules();
}

/* The loader tells debuggers of a change by calling an empty function, which padding follows. */
static bool is_empty_function(const uint8_t *code) {
    enum {
        RETURN = 0xc3
    };
    if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e) /* endbr64 */
        return code[4] == RETURN;
    return (uintptr_t)code % 16 == 0 && code[0] == RETURN &&
           (code[1] == 0x66 || code[1] == 0x0f || code[1] == 0x90 || code[1] == 0xcc);
}

void sonde_loops_start(int segment);

void sonde_loops_start(int segment) {
    long address = system_call(SYS_shmat, segment);
    if (address < 0)
        return;
    shared = system_pointer((uintptr_t)address);
    system_call(SYS_madvise, shared, shared->size, MADV_DONTDUMP);
    enum loops_fate fate = threads_start();
    if (fate != LOOPS_INSTALLED) {
        for (uint32_t i = 0; i < shared->module_count; i++)
            install_note_fate(&SHARED_TABLE(modules, struct loops_module)[i], fate);
        return;
    }
    visit_modules();
    if (is_empty_function(system_pointer(_r_debug.r_brk)))
        install_jump(_r_debug.r_brk, (uintptr_t)on_loader_change);
}
