/* Where threads' time goes when they do not run, at a cost that does not depend on how often they
 * wait: rows of SERIES_SCHEDULE and SERIES_SIGHTINGS, from a look at each thread now and then.
 *
 * The scheduler's totals are exact while a thread sleeps. So each sighting of a sleeping thread is
 * charged with the time that it has slept since the last one. */
#pragma once

#include "collect/collector.h"

struct observing polls_create(struct collector *collector);
