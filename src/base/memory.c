#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *or_exit(void *allocation) {
    if (allocation)
        return allocation;
    (void)fputs("sonde: out of memory; raise the limit (ulimit -v) or use a larger machine\n",
                stderr);
    _exit(1);
}

void *memory_allocate(size_t count, size_t item_size) {
    return or_exit(calloc(MAX(count, 1), MAX(item_size, 1)));
}

void *memory_resize(void *items, size_t count, size_t item_size) {
    return or_exit(reallocarray(items, MAX(count, 1), MAX(item_size, 1)));
}

char *memory_copy_string(const char *text) {
    return or_exit(strdup(text));
}

char *memory_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *memory_format_list(const char *format, va_list arguments) {
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}
