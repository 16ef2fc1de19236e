#include "base/arena.h"

#include <string.h>

enum {
    BLOCK_SIZE = 32768
};

struct arena_block {
    struct arena_block *previous;
    uint8_t bytes[];
};

void arena_deinit(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

static uint8_t *add_block(struct arena *arena, size_t size) {
    struct arena_block *block = memory_allocate(1, sizeof *block + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_allocate(struct arena *arena, size_t size) {
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (size + 7) & ~(size_t)7;
    if (size >= arena->left) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->left = BLOCK_SIZE;
    }
    uint8_t *bytes = arena->next;
    arena->next += size;
    arena->left -= size;
    return bytes;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    char *copy = arena_allocate(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_copy_string(struct arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    return arena_copy_string(arena, text);
}
