/* Observes OpenMP: which region each thread is in, and the waits that no thread sees end. */
#pragma once

#include "collect/collector.h"

struct observing regions_create(struct collector *collector);
