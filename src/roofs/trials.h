/* Measures roofs. Threads, each pinned to a CPU, run one kernel over the same few milliseconds: a
 * trial. The kernels take turns for many rounds, so a burst of other work spoils few trials of any.
 * A roof is the best trial in which the threads had their CPUs; for want of those, the best by
 * their CPU clocks. */
#pragma once

#include "base/error.h"
#include "roofs/machine.h"

typedef VECTOR(struct result_roof) roof_vector;

/* Appends the roofs of `threads` on the machine's first CPUs. It takes one or two seconds. */
MUST_USE struct error *trials_measure(const struct machine *machine, uint32_t threads,
                                      roof_vector *roofs);
