/* What a module's DWARF says about an address: its line, and the functions inlined there.
 * A unit is indexed when an address first falls into it, and a function likewise. Everything that
 * is handed out stays valid, at the same address, until the information is destroyed. */
#pragma once

#include "binary/address_range.h"
#include "binary/demangle.h"
#include "binary/elf_image.h"

struct debug_function {
    struct source_name source; /* the name is empty if the DWARF has none */
    const char *file;          /* or NULL */
    uint32_t line;
    bool overloadable;  /* its full name lacks the parameters, so only the line identifies it */
    bool beats_symbols; /* the linker's names for it are less like the source's */
};

/* A function's own code, or one inlined call within it. */
struct debug_scope {
    const struct debug_function *function;
    const struct debug_scope *host; /* what it was inlined into, or NULL */
    const char *call_file;          /* or NULL */
    uint32_t call_line;
};

#define DEBUG_SCOPE_DEPTH_LIMIT 256

struct debug_place {
    const struct debug_scope *scope; /* the innermost; NULL if no function is described here */
    const char *file;                /* or NULL */
    uint32_t line;
    uint64_t end_address; /* the place is the same up to here; above the address that was asked */
};

struct debug_info;

/* `shared` is the file that dwz split off, or NULL. The images must outlive the information. NULL
 * if the DWARF cannot be read. */
struct debug_info *debug_info_create(const struct elf_image *image, const struct elf_image *shared);
/* Accepts NULL. */
void debug_info_destroy(struct debug_info *info);

struct debug_place debug_info_find(struct debug_info *info, uint64_t address);
/* Appends the ranges of the function whose code is at the address. */
void debug_info_function_ranges(struct debug_info *info, uint64_t address,
                                address_range_vector *ranges);
/* The compiler and options that made the code at the address, or NULL. */
const char *debug_info_producer(struct debug_info *info, uint64_t address);

/* The file that the code at the address was compiled from. */
struct debug_source {
    const char *directory; /* where the compiler ran; may be empty */
    const char *name;      /* or NULL */
};
struct debug_source debug_info_source(struct debug_info *info, uint64_t address);
