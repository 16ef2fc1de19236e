/* How far each address that a loop forms moves from one trip to the next. */
#pragma once

#include "base/vector.h"
#include "decode/operation.h"

enum step_kind {
    STEP_CONSTANT,  /* by `bytes`, which may be 0 */
    STEP_EVEN,      /* by an amount that the loop does not change */
    STEP_IRREGULAR, /* such as by what it loads */
};

struct address_step {
    enum step_kind kind;
    int64_t bytes;
};

/* `operations` are a loop's, in order from its header. Fills a step for each that has a memory
 * operand, and returns whether a register goes up or down by one in a trip. */
bool address_steps_find(const struct operation *operations, size_t count,
                        struct address_step *steps);

/* The least constant by which a register moves in a trip, or 0. */
uint64_t address_steps_least_counter(const struct operation *operations, size_t count);
