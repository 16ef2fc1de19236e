/* How much code or source one round of saving may add to a result. */
#pragma once

#include "finalize/heat.h"

#include <stdatomic.h>

struct allowance {
    uint64_t bytes;      /* for this and all earlier rounds, as stored */
    uint64_t minimum_ns; /* of self time, to be considered */
    bool is_last;        /* then whatever has 1% of the time is saved, at any cost */
    const atomic_bool *stop;
};

static inline bool allowance_is_stopped(const struct allowance *allowance) {
    return allowance->stop && atomic_load_explicit(allowance->stop, memory_order_relaxed);
}

/* How many more bytes may go to an item of this heat. */
static inline uint64_t allowance_left(const struct allowance *allowance, const struct heat_map *map,
                                      struct heat heat, uint64_t spent_bytes) {
    if (allowance->is_last && heat_reaches(map, heat.self_ns, 1))
        return UINT64_MAX;
    if (heat.self_ns < allowance->minimum_ns || spent_bytes >= allowance->bytes)
        return 0;
    return allowance->bytes - spent_bytes;
}
