/* What the parts of debug_info.h's implementation share: the files, and the reading of entries. */
#pragma once

#include "binary/debug_info.h"
#include "binary/line_table.h"

struct debug_reader {
    struct debug_sections own, shared;
    struct arena arena;
    struct interner paths;
    struct map table_ids; /* the address of a unit's Dwarf_CU -> index + 1 */
    VECTOR(struct line_table *) tables;
};

bool debug_reader_init(struct debug_reader *reader, const struct elf_image *image,
                       const struct elf_image *shared);
void debug_reader_deinit(struct debug_reader *reader);

struct line_table *debug_reader_lines(struct debug_reader *reader, Dwarf_CU *unit);
/* The lines of a unit in a .dwo file stay with its skeleton, whose table must have been asked for.
 */
void debug_reader_share_lines(struct debug_reader *reader, Dwarf_CU *skeleton, Dwarf_CU *split);
/* The file that an attribute such as DW_AT_decl_file stands for. Both may be NULL. */
const char *debug_reader_file(struct debug_reader *reader, Dwarf_Attribute *attribute);

/* These also look at the entries that `entry` is an instance or the definition of. They give 0 or
 * NULL for an attribute that is absent. */
uint64_t debug_entry_number(Dwarf_Die *entry, unsigned name);
const char *debug_entry_string(Dwarf_Die *entry, unsigned name);
/* Follows references of one kind to their end. True if there was any. */
bool debug_entry_follow(Dwarf_Die *entry, unsigned name);
/* Appends the addresses of the entry's code. */
void debug_entry_ranges(Dwarf_Die *entry, address_range_vector *ranges);

/* Steps through the children of `parent`. Start with a zeroed child. */
bool debug_entry_next_child(Dwarf_Die *parent, Dwarf_Die *child);
