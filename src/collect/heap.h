/* The observer of allocations. It keeps the collector's `heap_blocks` up to date and, with
 * SOURCE_ALLOCATIONS, writes the bytes by stack and the live bytes in time. */
#pragma once

#include "collect/collector.h"

struct observing heap_create(struct collector *collector);
