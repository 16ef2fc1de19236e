/* The code of one function, divided among the calls that were inlined into it. */
#pragma once

#include "binary/debug_names.h"

/* Set `entry`, and zero the rest. */
struct debug_body {
    Dwarf_Die entry;
    struct debug_call *own;                /* NULL until the body is first searched */
    VECTOR(struct debug_segment) segments; /* sorted; each lasts until the next */
};

void debug_body_deinit(struct debug_body *body);

/* The innermost scope at an address of the body. Lowers `*end_address` to where that changes. */
const struct debug_scope *debug_body_find(struct debug_body *body, struct debug_names *names,
                                          int language, uint64_t address, uint64_t *end_address);
