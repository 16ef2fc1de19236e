/* The bytes of one ELF module, 32- or 64-bit, with its segments and identity. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <gelf.h>

struct elf_segment {
    uint64_t address, file_offset, file_size, memory_size;
    bool executable;
};

struct elf_section {
    uint64_t address;
    struct span data; /* empty if the section is absent */
};

struct elf_image {
    Elf *elf; /* for libelf and libdw */
    struct span file;
    bool mapped;
    uint16_t machine;
    uint8_t word_size;
    uint64_t entry_address;
    uint64_t modified_ns;
    struct span build_id; /* may be empty */
    struct elf_section eh_frame_header;
    VECTOR(struct elf_segment) segments; /* the loadable ones */
};

/* Maps a regular file, and keeps no descriptor. If the file is later cut short, the lost pages read
 * as zeros. An error's message gives the cause without the path. */
MUST_USE struct error *elf_image_open(const char *path, struct elf_image **image);
MUST_USE struct error *elf_image_map(int descriptor, struct elf_image **image);
/* Copies the bytes. */
MUST_USE struct error *elf_image_from_memory(struct span bytes, struct elf_image **image);
/* Accepts NULL. */
void elf_image_destroy(struct elf_image *image);

bool elf_image_has_build_id(const struct elf_image *image, struct span build_id);
/* A separate debug file has its module's build id, but none of the code. */
bool elf_image_has_code(const struct elf_image *image);

bool elf_image_address_of(const struct elf_image *image, uint64_t file_offset, uint64_t *address);
/* The file's bytes from `address` to the end of its segment; empty if it has none. */
struct span elf_image_bytes_at(const struct elf_image *image, uint64_t address);
/* Decompresses the section if need be. */
struct elf_section elf_image_section(const struct elf_image *image, const char *name);
