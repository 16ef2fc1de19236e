/* One module with everything that names its code: symbols, stubs, unwind data and DWARF. */
#pragma once

#include "binary/debug_file.h"
#include "binary/debug_info.h"
#include "binary/frame_index.h"
#include "binary/plt.h"

struct binary {
    struct elf_image *image;
    struct debug_file debug_file, shared_file;
    struct symbol_table symbols;
    struct plt plt;
    struct frame_index *frames;
    struct debug_info *debug; /* NULL without usable DWARF */
    bool debug_damaged;       /* there is DWARF, and it cannot be read */
};

enum piece_kind {
    PIECE_UNKNOWN, /* nothing tells where the code around the address begins and ends */
    PIECE_SYMBOL,
    PIECE_STUB,
    PIECE_UNNAMED, /* known only from its unwind data */
};

/* A contiguous piece of a function. */
struct piece {
    enum piece_kind kind;
    struct address_range range;
    const struct symbol *symbol; /* PIECE_SYMBOL */
    const char *callee;          /* PIECE_STUB; may be NULL */
};

/* Takes over the image. */
struct binary *binary_create(struct elf_image *image, const struct debug_search *search);
/* Accepts NULL. */
void binary_destroy(struct binary *binary);

struct piece binary_find_piece(struct binary *binary, uint64_t address);
/* "solve", "puts@plt" or "func@0x1a40". The piece must be a known one. */
struct source_name binary_piece_name(const struct piece *piece, struct arena *arena);
/* Like debug_info_find, and empty in a module without DWARF. */
struct debug_place binary_find_place(struct binary *binary, uint64_t address);
