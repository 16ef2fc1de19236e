/* The observer of input and output: sums the wrappers' calls by thread, stack and file. */
#pragma once

#include "collect/collector.h"

struct observing io_create(struct collector *collector);
