/* Many small allocations that are freed together and never move. A zeroed arena is empty. */
#pragma once

#include "base/memory.h"

struct arena {
    struct arena_block *blocks;
    uint8_t *next;
    size_t left;
};

void arena_deinit(struct arena *arena);

/* Zeroed, and aligned to 8 bytes. */
NEVER_NULL void *arena_allocate(struct arena *arena, size_t size);
/* Adds a terminating zero. */
NEVER_NULL char *arena_copy(struct arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena_copy_string(struct arena *arena, const char *text);
NEVER_NULL char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
