/* The one error type. A function that can fail returns a pointer to it: NULL on success, and
 * otherwise an error that the caller owns. A message says what failed, on what, and what the user
 * can do about it; it starts in lower case and has no final newline. */
#pragma once

#include "base/macros.h"

enum error_kind {
    ERROR_FAILURE,
    ERROR_USAGE,          /* the command line is wrong */
    ERROR_DAMAGED,        /* stored data is corrupt or cut short */
    ERROR_NOT_FOUND,      /* the program to launch does not exist */
    ERROR_NOT_EXECUTABLE, /* it exists, and cannot be run */
};

struct error {
    enum error_kind kind;
    char *message;
};

MUST_USE struct error *error_create(enum error_kind kind, const char *format, ...) PRINTF_LIKE(2, 3)
    __attribute__((returns_nonnull));
/* Accepts NULL. */
void error_destroy(struct error *error);

#define error_failure(...) error_create(ERROR_FAILURE, __VA_ARGS__)
#define error_usage(...) error_create(ERROR_USAGE, __VA_ARGS__)
#define error_damaged(...) error_create(ERROR_DAMAGED, __VA_ARGS__)

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *try_error = (call);                                                          \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)
