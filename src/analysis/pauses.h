/* How much of a stretch of the run was recorded. */
#pragma once

#include "store/result.h"

/* The program's pauses past MARKED_PAUSE_LIMIT are known only by their sum, and are taken to be
 * spread evenly over the rest of the run. */
uint64_t pauses_recorded_ns(const struct result *result, uint64_t begin_ns, uint64_t end_ns);
