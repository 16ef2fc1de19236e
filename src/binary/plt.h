/* The stubs through which a module calls other modules. Each linker lays them out in its own
 * way, but every stub jumps through a slot, and the slot's relocation names the callee. */
#pragma once

#include "binary/symbol_table.h"

struct plt_stub {
    struct address_range range;
    const char *callee; /* NULL in the shared code that serves lazy binding */
};

struct plt {
    const struct elf_image *image;
    const struct symbol_table *symbols;
    VECTOR(struct plt_section) sections;
    uint64_t table_address; /* what 32-bit stubs count their slots from */
    struct map slots;       /* address -> index + 1 in `callees`; filled on first use */
    string_vector callees;
    bool slots_read;
};

/* The image and the symbols must outlive it. */
void plt_init(struct plt *plt, const struct elf_image *image, const struct symbol_table *symbols);
void plt_deinit(struct plt *plt);

/* False if the address is outside the sections of stubs. */
bool plt_find(struct plt *plt, uint64_t address, struct plt_stub *stub);
/* The symbol whose address the loader puts into a slot, or NULL. */
const char *plt_slot_callee(struct plt *plt, uint64_t slot_address);
