/* Allocation that does not fail: without memory, Sonde says so and exits. Sizes that come from
 * input are checked against that input before they get here. Release with free(). */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Zeroed. */
NEVER_NULL void *memory_allocate(size_t count, size_t item_size);
/* New items are not initialized. */
NEVER_NULL void *memory_resize(void *items, size_t count, size_t item_size);
NEVER_NULL char *memory_copy_string(const char *text);
NEVER_NULL char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *memory_format_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static inline void memory_free_variable(void *variable) {
    free(*(void **)variable);
}
/* AUTO_FREE char *path = memory_format(...); */
#define AUTO_FREE CLEANUP(memory_free_variable)
