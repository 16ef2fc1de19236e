/* The names of the running kernel's functions. */
#pragma once

#include "binary/address_range.h"
#include "store/result.h"

#include <stdio.h>

struct kernel_symbol {
    uint64_t address;
    const char *name; /* NULL where code ends */
};

/* A zeroed table is empty. */
struct kernel_symbols {
    struct arena arena;
    VECTOR(struct kernel_symbol) symbols;
};

void kernel_symbols_deinit(struct kernel_symbols *table);

/* Leaves the table empty unless the result was recorded on this host since it last booted, and the
 * kernel shows its addresses to this user. */
void kernel_symbols_load(struct kernel_symbols *table, const struct result *result);
/* Adds the symbols of a list in the format of /proc/kallsyms. */
void kernel_symbols_parse(struct kernel_symbols *table, FILE *list);

/* NULL if the address is in no known function. */
const struct kernel_symbol *kernel_symbols_find(const struct kernel_symbols *table,
                                                uint64_t address);
