/* The symbols of a module's code, one for each address. */
#pragma once

#include "base/map.h"
#include "binary/address_range.h"
#include "binary/elf_image.h"

struct symbol {
    struct address_range range;
    const char *name;       /* as the linker has it; points into the image */
    uint32_t unit;          /* tells the object files of static functions apart; else 0 */
    uint32_t next_namesake; /* index + 1 of another symbol with the same stem, or 0 */
    uint8_t binding;
    bool sized; /* otherwise it ends at the next symbol, or with its section */
    bool typed; /* declared to be a function, not just a label */
};

/* A zeroed table is empty. */
struct symbol_table {
    VECTOR(struct symbol) symbols; /* sorted */
    struct map namesakes;          /* hash of a stem -> index + 1; filled on first use */
    bool of_variables;
    bool complete; /* it has more than the exported symbols */
};

/* `debug_image` may be NULL. Both images must outlive the table. */
void symbol_table_init(struct symbol_table *table, const struct elf_image *image,
                       const struct elf_image *debug_image);
/* Likewise, of its variables. */
void symbol_table_init_variables(struct symbol_table *table, const struct elf_image *image,
                                 const struct elf_image *debug_image);
void symbol_table_deinit(struct symbol_table *table);

/* NULL if no symbol covers the address. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* The function that a clone or cold part was made from, if it has a symbol; else `symbol`. */
const struct symbol *symbol_table_original(struct symbol_table *table, const struct symbol *symbol);
/* Appends the ranges of `symbol`, its original, and all clones of that. */
void symbol_table_family(struct symbol_table *table, const struct symbol *symbol,
                         address_range_vector *ranges);
