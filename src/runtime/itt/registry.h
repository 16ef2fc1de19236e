/* The handles that ITT's create functions return: one for each kind and name, for the life of the
 * process. It takes no lock and nothing from the heap. */
#pragma once

#include "runtime/itt/abi.h"

#include <stddef.h>

enum handle_kind {
    HANDLE_DOMAIN,
    HANDLE_STRING,
    HANDLE_EVENT,
    HANDLE_COUNTER
};

struct handle {
    union {
        struct itt_domain domain;
        struct itt_string string;
        struct itt_counter counter;
    };
    struct handle *next;
    enum handle_kind kind;
    int number; /* positive; events and marks are passed around by it */
    char name[];
};

/* Finds or makes the handle of the first `length` bytes of `name`, or of all if that is fewer. A
 * new domain is enabled. NULL if the name is NULL, or there is no room. */
struct handle *registry_find(enum handle_kind kind, const char *name, size_t length);

/* NULL for a number that was never given out. */
const struct handle *registry_numbered(int number);
