/* The straight code around and between the pieces of a source loop, and the ways into them. */
#pragma once

#include "loops/loop_pieces.h"

/* Adds the blocks of straight code that the pieces lead to, or that lead to them, within one trip
 * of the loop around them. */
void loop_region_spread(const struct counted_function *function, const loop_pieces *pieces,
                        bool is_forward, u32_vector *reached);

/* How often the program came to any of the pieces from elsewhere than another. */
uint64_t loop_region_entries(const struct counted_function *function, const loop_pieces *pieces);
