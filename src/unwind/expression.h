/* The DWARF expressions of unwind data: PLT stubs, signal frames and realigned stacks use them. */
#pragma once

#include "unwind/snapshot.h"

/* `initial`, if not NULL, is pushed first. False if the expression is malformed, runs too long, or
 * needs a register or memory that the snapshot lacks. */
bool expression_evaluate(struct span expression, struct snapshot *snapshot, const uint64_t *initial,
                         uint64_t *value);
