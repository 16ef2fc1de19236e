/* The call tree upside down: each function that was running, and the chains of its callers.
 *
 * A row's self time is that of its root function when called through the chain. Its total time adds
 * the callees; a sample within several calls of the function belongs to the innermost. So the rows
 * below a row add up to it. This tree can be far larger than the profile, so it is never stored. */
#pragma once

#include "profile/call_tree.h"

/* Following many stacks through one deep recursion would take quadratic time. Past this depth, a
 * chain that more than this many stacks share ends in a row with function 0. */
#define BOTTOM_UP_DEPTH_LIMIT 256
#define BOTTOM_UP_SHARING_LIMIT 64

/* `least_ns` applies to self time. */
void bottom_up_walk(const struct call_tree *tree, const struct call_walk *walk);
