/* The program and its libraries, as they lie in memory. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct object {
    const char *name; /* empty for the program */
    uintptr_t bias, begin_address, end_address;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    size_t number; /* in the loader's list, from 1; set by object_find */
};

/* False if no object has this address. */
bool object_find(uintptr_t address, struct object *object);

/* The loaded segment that has all of these bytes, or NULL. */
const ElfW(Phdr) * object_segment(const struct object *object, uintptr_t address, size_t size);

/* A descriptor of its file, or a negative number. */
long object_open(const struct object *object);
