/* Finds the jump tables of x86-64 code from its bytes alone, which is many times faster than
 * decoding it. A table is an address that the code names, at which entries lead back into the
 * function. */
#pragma once

#include "binary/address_range.h"
#include "binary/elf_image.h"

struct jump_table_entry {
    uint64_t table_address, target;
};
typedef VECTOR(struct jump_table_entry) jump_table_entries;

/* Appends the entries of the piece's tables, each table's in their order. `family` has all the
 * pieces of its function. The last entries of a table may be false. */
void jump_tables_find(const struct elf_image *image, struct address_range piece,
                      const address_range_vector *family, jump_table_entries *entries);
