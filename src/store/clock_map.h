/* Takes the times of one journal, which count from its own launch by its own host's clock, to those
 * of the job. A zeroed map changes nothing. */
#pragma once

#include "base/vector.h"

struct clock_knot {
    uint64_t time_ns; /* in the journal */
    int64_t shift_ns;
};

/* The knots rise in time. The shift is linear between them, and constant outside. */
struct clock_map {
    VECTOR(struct clock_knot) knots;
};

/* Never below 0. */
static inline uint64_t clock_map_apply(const struct clock_map *map, uint64_t time_ns) {
    if (!map->knots.count)
        return time_ns;
    const struct clock_knot *low = map->knots.items, *high = vector_last(&map->knots);
    int64_t shift_ns = time_ns <= low->time_ns ? low->shift_ns : high->shift_ns;
    if (time_ns > low->time_ns && time_ns < high->time_ns) {
        while (high - low > 1) {
            const struct clock_knot *middle = low + (high - low) / 2;
            *(middle->time_ns <= time_ns ? &low : &high) = middle;
        }
        double part = (double)(time_ns - low->time_ns) / (double)(high->time_ns - low->time_ns);
        shift_ns = low->shift_ns + (int64_t)(part * (double)(high->shift_ns - low->shift_ns));
    }
    return shift_ns < 0 && time_ns < -(uint64_t)shift_ns ? 0 : time_ns + (uint64_t)shift_ns;
}
