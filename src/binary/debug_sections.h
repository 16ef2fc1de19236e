/* The DWARF sections of one file, ready to read.
 *
 * libdw inflates every compressed section when it opens a file, with zlib. So for such a file it is
 * given a small ELF file in memory, which has only the sections that names and lines need. */
#pragma once

#include "base/cursor.h"
#include "binary/elf_image.h"

#include <elfutils/libdw.h>

enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_ARANGES,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_TYPES,
    DEBUG_SECTION_COUNT,
};

struct debug_sections {
    Dwarf *dwarf;
    struct span data[DEBUG_SECTION_COUNT];
    Elf *copy;
    uint8_t *copy_bytes;
};

/* `shared` is the file that dwz split off, or NULL. It and the image must outlive the sections.
 * On failure there is nothing to release. */
bool debug_sections_init(struct debug_sections *sections, const struct elf_image *image,
                         const struct debug_sections *shared);
/* Accepts zeroed sections. */
void debug_sections_deinit(struct debug_sections *sections);

/* Reads the length that starts a unit of any section, and gives the rest of that unit. The size of
 * the offsets in it is 4 or 8. */
struct span debug_sections_read_unit(struct cursor *section, size_t *offset_size);
