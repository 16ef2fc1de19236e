/* What one iteration of a source loop does. `others` is the straight code near its pieces. */
#pragma once

#include "loops/loop_pieces.h"

/* From the straight copies of one iteration, in the measures in which they agree with the loop. */
struct loop_trip loop_unit_of_copies(const loop_pieces *pieces, const loop_pieces *others);

/* From the narrowest scalar loop. Returns how many iterations that does in a trip, or 0 if all its
 * work may be copies of the same and nothing confirms it. */
uint32_t loop_unit_of_scalar(const struct counted_function *function,
                             const struct loop_piece *scalar, const loop_pieces *pieces,
                             const loop_pieces *others, struct loop_trip *unit);
