#include "binary/binary.h"

#include <inttypes.h>

static void open_debug_info(struct binary *binary, const struct debug_search *search) {
    const struct elf_image *holder = binary->image;
    struct debug_search shared_search = *search;
    AUTO_FREE char *real_path = NULL;
    if (!debug_file_has_dwarf(holder)) {
        binary->debug_file = debug_file_find(holder, search);
        holder = binary->debug_file.image;
        if (!holder || !debug_file_has_dwarf(holder))
            return;
        /* A relative link counts from the file itself, not from its link under .build-id. */
        real_path = *search->root ? NULL : realpath(binary->debug_file.path, NULL);
        shared_search.path = real_path ? real_path : binary->debug_file.path;
    }
    binary->shared_file = debug_file_find_shared(holder, &shared_search);
    binary->debug = debug_info_create(holder, binary->shared_file.image);
    binary->debug_damaged = !binary->debug;
}

struct binary *binary_create(struct elf_image *image, const struct debug_search *search) {
    struct binary *binary = memory_allocate(1, sizeof *binary);
    binary->image = image;
    binary->frames = frame_index_create(image);
    open_debug_info(binary, search);
    symbol_table_init(&binary->symbols, image, binary->debug_file.image);
    plt_init(&binary->plt, image, &binary->symbols);
    return binary;
}

void binary_destroy(struct binary *binary) {
    if (!binary)
        return;
    debug_info_destroy(binary->debug);
    plt_deinit(&binary->plt);
    symbol_table_deinit(&binary->symbols);
    frame_index_destroy(binary->frames);
    debug_file_deinit(&binary->shared_file);
    debug_file_deinit(&binary->debug_file);
    elf_image_destroy(binary->image);
    free(binary);
}

struct piece binary_find_piece(struct binary *binary, uint64_t address) {
    struct plt_stub stub;
    if (plt_find(&binary->plt, address, &stub))
        return (struct piece){PIECE_STUB, stub.range, .callee = stub.callee};
    const struct symbol *symbol = symbol_table_find(&binary->symbols, address);
    if (symbol && symbol->sized)
        return (struct piece){PIECE_SYMBOL, symbol->range, symbol};

    /* A symbol without a size may be followed by functions whose own symbols were stripped. */
    struct frame_entry entry;
    if (frame_index_find(binary->frames, address, &entry)) {
        struct address_range range = {entry.begin_address, entry.end_address};
        if (!symbol || range.begin > symbol->range.begin)
            return (struct piece){PIECE_UNNAMED, range};
        range = (struct address_range){symbol->range.begin, MIN(range.end, symbol->range.end)};
        return (struct piece){PIECE_SYMBOL, range, symbol};
    }
    if (symbol && binary->symbols.complete)
        return (struct piece){PIECE_SYMBOL, symbol->range, symbol};
    return (struct piece){PIECE_UNKNOWN};
}

struct source_name binary_piece_name(const struct piece *piece, struct arena *arena) {
    if (piece->kind == PIECE_SYMBOL)
        return demangle(arena, piece->symbol->name);
    if (piece->kind == PIECE_STUB && piece->callee) {
        struct source_name callee = demangle(arena, piece->callee);
        return (struct source_name){arena_format(arena, "%s@plt", callee.name),
                                    arena_format(arena, "%s@plt", callee.full_name)};
    }
    const char *name = piece->kind == PIECE_STUB
                           ? "[plt]"
                           : arena_format(arena, "func@0x%" PRIx64, piece->range.begin);
    return (struct source_name){name, name};
}

struct debug_place binary_find_place(struct binary *binary, uint64_t address) {
    if (!binary->debug)
        return (struct debug_place){.end_address = UINT64_MAX};
    return debug_info_find(binary->debug, address);
}
