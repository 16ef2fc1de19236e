/* Which module lies at which address in one process. The collector applies mappings and samples in
 * order of time, so a space always shows the present. A zeroed space is empty. */
#pragma once

#include "binary/frame_index.h"
#include "store/format.h"

struct mapped_module {
    uint32_t id;                   /* as in frame codes */
    const struct elf_image *image; /* NULL for generated code, or a file that could not be read */
    struct frame_index *frames;
    bool is_generated;
};

struct mapping {
    uint64_t begin_address, end_address;
    uint64_t offset;                    /* in the module, of `begin_address` */
    const struct mapped_module *module; /* outlives the space */
};

struct address_space {
    VECTOR(struct mapping) mappings; /* sorted, and without overlaps */
};

void address_space_deinit(struct address_space *space);
/* Replaces what `copy` had. */
void address_space_copy(struct address_space *copy, const struct address_space *space);

/* Replaces whatever was mapped in that range. */
void address_space_map(struct address_space *space, struct mapping mapping);
/* NULL if nothing is mapped there. Valid until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/* The module whose data holds the address, and the address as its symbols count it; or 0. */
frame_code address_space_find_variable(const struct address_space *space, uint64_t address);

static inline frame_code mapping_frame(const struct mapping *mapping, uint64_t address) {
    return frame_make(mapping->module->id, address - mapping->begin_address + mapping->offset);
}
