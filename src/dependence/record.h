/* Turns the bursts of a run into the result's tables of dependences and strides. */
#pragma once

#include "instrument/exchange.h"
#include "loops/source_loops.h"

/* Adds rows for each source loop of which a version was watched and entered. The plan was made from
 * the map of `loops`, and `result` numbers its modules as that map's result does. */
void dependences_record(const struct instrument_exchange *exchange,
                        const struct source_loops *loops, struct result *result);
