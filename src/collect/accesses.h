/* The observer that gives each sample the data object that its code touched. */
#pragma once

#include "collect/collector.h"

struct observing accesses_create(struct collector *collector);
