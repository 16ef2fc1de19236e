/* The first level of the top-down method: what became of the pipeline's slots. The events' names
 * are those of collect/event_tables.c. */
#pragma once

#include "analysis/event_totals.h"

enum slot_fate {
    SLOT_RETIRING,
    SLOT_FRONT_END,
    SLOT_BAD_SPECULATION,
    SLOT_BACK_END,
    SLOT_FATE_COUNT,
};

/* The shares sum to 1. False if no formula has all its counts. */
bool top_down_level_shares(const struct event_totals *totals, double shares[SLOT_FATE_COUNT]);
/* The part of the back end's share, or of the cycles, that waited for loads. */
bool top_down_level_memory_stalls(const struct event_totals *totals, double *share);
