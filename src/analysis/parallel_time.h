/* Parts of each source loop's total time that bear on threading it. The caller frees the arrays,
 * which are by source loop. */
#pragma once

#include "analysis/survey.h"

/* The time below an OpenMP runtime, or in loops that several threads of one process ran. */
MUST_USE struct error *parallel_time_find(const struct survey *survey,
                                          const struct profile *profile, uint64_t **times_ns);

/* The time in which a certain loop was on the stack too. */
NEVER_NULL uint64_t *parallel_time_within(const struct survey *survey,
                                          const struct profile *profile, uint32_t loop);
