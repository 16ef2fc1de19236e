/* Names the function that a DWARF entry is a copy of. All copies get the same description. */
#pragma once

#include "binary/debug_reader.h"

/* Set `reader`, and zero the rest. */
struct debug_names {
    struct debug_reader *reader;
    struct map function_ids; /* the address of an abstract entry -> index + 1 */
    VECTOR(const struct debug_function *) functions;
    struct map family_ids; /* the address of an entry -> index + 1 */
    VECTOR(struct debug_family) families;
    const void *listed_unit; /* the root whose functions are in `definitions` */
    VECTOR(struct debug_definition) definitions;
};

void debug_names_deinit(struct debug_names *names);

/* `language` is that of the unit with the code, for entries whose own unit does not state one. */
const struct debug_function *debug_names_function(struct debug_names *names, Dwarf_Die entry,
                                                  int language);
