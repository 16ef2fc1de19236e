/* Unwinds code that has no unwind data (hand-written kernels, lld's PLT) by following it forward to
 * a return, and noting what it does to the stack on the way. */
#pragma once

#include "unwind/code_path.h"

/* The next address that has the same row as `address` and may be the last to, so that one walk
 * serves a whole stretch of straight code. */
uint64_t code_walk_skip_plain(const struct walkable_code *code, uint64_t address);

/* False if no path to a return could be followed with certainty. */
bool code_walk(const struct walkable_code *code, uint64_t address, struct frame_row *row);

/* Whether a call instruction ends at `address`, as it must at a true return address. */
bool code_follows_call(const struct walkable_code *code, uint64_t address);
