/* Arrays by stack or location, which are large and accessed at random. */
#pragma once

#include "base/memory.h"

/* Like memory_allocate, but asks for huge pages, which spare page faults and TLB misses. */
NEVER_NULL void *large_array_allocate(size_t count, size_t item_size);
