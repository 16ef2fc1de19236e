/* An ELF file's sections as they are stored, checked against the size of the file. */
#pragma once

#include "binary/elf_image.h"

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
    struct span stored; /* may be compressed; empty if the file does not have the bytes */
};

/* Steps through the sections. Start with a zeroed one. */
bool section_next(const struct elf_image *image, struct section *section);
bool section_at(const struct elf_image *image, size_t index, struct section *section);
bool section_named(const struct elf_image *image, const char *name, struct section *section);

/* A string of a string table; empty if it does not lie within the table. */
const char *section_string(struct span table, uint64_t offset);
