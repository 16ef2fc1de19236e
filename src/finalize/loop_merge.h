/* Brings the measurements of store/loop_files.h into a survey. The ranks of a round add up, and a
 * later round replaces what an earlier one found in the same code. */
#pragma once

#include "store/result.h"

/* For a created result; it may hold the outcome of fewer rounds. Damage becomes a note. */
void loop_merge_all(struct result *result);
