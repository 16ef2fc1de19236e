/* Under `sonde collect -- mpirun ...`, finds the ranks among the program's processes. */
#pragma once

#include "track/tracker.h"

/* A zeroed one has seen nothing. */
struct launched_ranks {
    uint32_t seen_count; /* the tracker's processes up to this id are settled */
    bool is_off;
};

void launched_ranks_init(struct launched_ranks *ranks);
/* After a drain: records the rank of each new process that has one. */
void launched_ranks_update(struct launched_ranks *ranks, struct tracker *tracker);
