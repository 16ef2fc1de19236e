/* The waits, tasks, frames and regions of some threads, merged to what a screen can tell apart. A
 * lane is one level of one kind in one track. */
#pragma once

#include "analysis/timeline.h"
#include "base/map.h"

#define LANE_LEVEL_LIMIT 12 /* deeper spans are left out */

enum lane_kind {
    LANE_WAITS,
    LANE_TASKS,
    LANE_FRAMES,
    LANE_REGIONS,
    LANE_KIND_COUNT,
};

struct lane_span {
    uint32_t lane;
    uint32_t subject; /* the object, task or frame of the longest of those that were merged */
    uint64_t begin_ns, end_ns, longest_ns, count;
};

/* Set the first three, and zero the rest. */
struct lanes {
    struct time_span range;
    uint64_t grain_ns;              /* shorter spans that begin in the same grain are merged */
    const uint32_t *tracks;         /* by thread: its track plus 1, or 0 */
    VECTOR(struct lane_span) spans; /* by lane, then time */
    bool has_deeper_spans;          /* which were left out */
    struct map grains;              /* by lane and grain: the index of its span, plus 1 */
};

MUST_USE struct error *lanes_gather(struct lanes *lanes, const struct result *result);
/* Doubles the grain. */
void lanes_coarsen(struct lanes *lanes);
void lanes_deinit(struct lanes *lanes);

static inline uint32_t lane_number(size_t track, enum lane_kind kind, uint32_t level) {
    return (uint32_t)(track * LANE_KIND_COUNT + kind) * LANE_LEVEL_LIMIT + level;
}
