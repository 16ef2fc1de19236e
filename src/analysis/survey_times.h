/* Shares a profile's time out among loops and their versions. */
#pragma once

#include "analysis/survey.h"

/* Adds to the times of zeroed rows, by source loop and by version. The profile was weighed. */
void survey_times_add(const struct source_loops *source, const struct profile *profile,
                      struct survey_loop *loops, struct survey_version *versions);
