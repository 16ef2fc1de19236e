/* Turns a run's counters into rows of a result. */
#pragma once

#include "instrument/exchange.h"

/* Replaces `stretches` and `uncounted`. The result has the modules of the one that was planned for.
 */
void counts_record(const struct instrument_exchange *exchange, struct result *result);
