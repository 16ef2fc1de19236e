/* The straight code around a vectorized loop: the tests before it, and the remainder after it. */
#pragma once

#include "loops/loop_groups.h"

/* Whether more than the count of iterations can send the program past the group's vector versions
 * and into its remainder loop. */
bool loop_margins_have_fallback(const struct loop_groups *groups, const struct loop_group *group);

/* Adds the blocks that do a vector loop's last iterations without a loop. */
void loop_margins_find_remainder(const struct loop_groups *groups,
                                 const struct group_member *member, u32_vector *vector_blocks,
                                 u32_vector *scalar_blocks);
