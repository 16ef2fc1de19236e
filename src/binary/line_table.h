/* One unit's table of source files and lines, in DWARF 2 to 5.
 *
 * libdw's reader keeps every column and view of every row, and runs the whole line program just to
 * list the files. This one keeps 16 bytes for each change of line, and only once a line is asked
 * for. A malformed table yields what came before the fault. */
#pragma once

#include "base/interner.h"
#include "binary/debug_sections.h"

struct line_table;

struct line_span {
    const char *file; /* NULL where there is no line */
    uint32_t line;
    uint64_t end_address; /* how far this holds; UINT64_MAX past the table's end */
};

/* `directory` is where the unit was compiled, or NULL. Paths are kept in `paths`, so that equal
 * ones are the same pointer. All three must outlive the table. */
struct line_table *line_table_create(const struct debug_sections *sections, uint64_t offset,
                                     const char *directory, struct interner *paths);
void line_table_destroy(struct line_table *table);

/* NULL if there is no such file. */
const char *line_table_file(struct line_table *table, uint64_t index);
struct line_span line_table_find(struct line_table *table, uint64_t address);
