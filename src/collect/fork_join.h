/* What it costs this machine to start a team of threads on a loop, and to wait for its end. */
#pragma once

#include "store/result.h"

/* Times teams of 2, 4, 8 and so on, as far as the caller may use CPUs, for about 30 ms each. Sets
 * FACT_FORK_JOIN_NS for each team that could be timed. Call it when the program has ended. */
void fork_join_record(struct result *result);
