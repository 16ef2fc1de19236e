/* Observes each thread's state in time, and blocking that no wrapper sees. */
#pragma once

#include "collect/collector.h"

struct observing states_create(struct collector *collector);
