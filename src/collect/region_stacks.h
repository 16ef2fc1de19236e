/* Gives all members of a team the same stacks: the opener's, and on it the region's body. */
#pragma once

#include "collect/stack_table.h"
#include "track/tracker.h"

/* Stacks are ids in the stack table, and a module is 0 if it is not known. */
struct joint {
    uint32_t opener;     /* the stack that opened the region, itself joined */
    uint32_t base;       /* what this member's stacks begin with, as unwound */
    frame_code code;     /* names the region; 0 if the opener's leaf does */
    bool code_is_caller; /* it is the function that jumped to the runtime, and not the body */
    uint32_t own_module, runtime_module;
    bool is_opener;
};

/* `frames` run from the leaf. With `in_body`, the runtime's frames that lead to it are left out.
 * A stack that does not begin with the base only loses Sonde's frames. */
void region_stacks_join(const struct stack_table *stacks, const struct joint *joint, bool in_body,
                        u64_vector *frames);

/* The frame at an address of the process, or 0. */
frame_code region_stacks_frame(const struct process *process, uint64_t address);

/* The frame that names a region of which only the opening call is known. That is `call`, unless it
 * called a function that jumped to the runtime. */
frame_code region_stacks_opening(const struct process *process, frame_code call,
                                 uint32_t runtime_module);
