/* Observes waits: who waited, where, for what, and who held it meanwhile. */
#pragma once

#include "collect/collector.h"

struct observing waits_create(struct collector *collector);
