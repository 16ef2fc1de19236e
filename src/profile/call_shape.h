/* The nodes and links of a call tree, before they have times. */
#pragma once

#include "profile/call_tree.h"

/* Covers the stacks that have time. Returns the node of each of them, which the caller frees. */
NEVER_NULL uint32_t *call_shape_build(struct call_tree *tree, const struct profile *profile,
                                      const uint64_t *stack_ns, const uint32_t *aliases);
