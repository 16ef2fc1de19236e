/* How much memory a loop ranges over, which tells the caches that can hold its data. */
#pragma once

#include "instrument/exchange.h"
#include "loops/source_loops.h"

/* More than any cache: for a loop whose bursts do not show where its data lie. */
#define EXTENT_UNKNOWN ((uint64_t)1 << 60)

/* Gives the bytes by source loop, and 0 for one without a burst; free them. The watched loops are
 * innermost ones, and `counted` has the stretches of the same run. */
uint64_t *extents_find(const struct instrument_exchange *exchange, const struct source_loops *loops,
                       const struct result *counted);
