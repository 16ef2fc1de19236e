/* The observer of each process's resident and virtual size, which it reads from the kernel.
 *
 * A row is written when a size has changed. If the kernel's peak has grown between two readings,
 * that gets a row too, so the largest row of a process is its peak up to the last reading. */
#pragma once

#include "collect/collector.h"

struct observing footprint_create(struct collector *collector);

void footprint_write(struct recorder *recorder, uint32_t thread, enum footprint_kind kind,
                     uint64_t time_ns, uint64_t bytes);
