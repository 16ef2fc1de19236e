/* The observer of counted calls: reads each thread's arcs, and shows the hooks' time apart. */
#pragma once

#include "collect/collector.h"

struct observing calls_create(struct collector *collector);
