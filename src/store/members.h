/* The members of a communicator, as its name lists them. store/format.h has the form. */
#pragma once

#include "base/macros.h"

/* World ranks in the communicator's own order, so `from` may be above `to`. */
struct members_run {
    uint32_t from, to;
};

/* Reads the next run, of either group, and moves `text` past it. False at the end of the name, and
 * at whatever is no run. */
bool members_next_run(const char **text, struct members_run *run);

static inline uint32_t members_lowest(struct members_run run) {
    return MIN(run.from, run.to);
}

static inline uint32_t members_highest(struct members_run run) {
    return MAX(run.from, run.to);
}
