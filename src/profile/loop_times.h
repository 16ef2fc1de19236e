/* Shares the time of stacks out among source loops and their versions, and gives loops their IDs.
 *
 * Self time is spent in a loop's own instructions. Total time adds its inner loops and all that it
 * calls, and counts a sample once however often the loop is on its stack. */
#pragma once

#include "loops/source_loops.h"
#include "profile/profile.h"

struct loop_times {
    struct amounts *loops, *versions; /* by source loop, and by version */
    uint64_t *nearest_ns;             /* by source loop: while it is the innermost on the stack */
    u32_vector ranking;               /* the loops that have time, by falling self time */
};

/* `stack_ns` is as in a profile that was weighed. */
void loop_times_init(struct loop_times *times, const struct source_loops *source,
                     const uint64_t *stack_ns);
void loop_times_deinit(struct loop_times *times);

/* Fills a zeroed array by source loop. The loops that ran count from 1, by their ranking in the
 * whole run, so that no filter or sorting changes a number. `whole` has the times of that run, or
 * is NULL. */
MUST_USE struct error *loop_times_number(const struct source_loops *source,
                                         const struct loop_times *whole, uint32_t *numbers);
