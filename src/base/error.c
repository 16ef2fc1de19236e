#include "base/error.h"

#include "base/memory.h"

struct error *error_create(enum error_kind kind, const char *format, ...) {
    struct error *error = memory_allocate(1, sizeof *error);
    va_list arguments;
    va_start(arguments, format);
    *error = (struct error){kind, memory_format_list(format, arguments)};
    va_end(arguments);
    return error;
}

void error_destroy(struct error *error) {
    if (error)
        free(error->message);
    free(error);
}
