/* x86-64's part of arch/cycle_counter.h. */
#pragma once

#include <stdint.h>

/* The kernel names it so, and uses it only if it is steady and equal on all CPUs. */
#define CYCLE_COUNTER_CLOCK_SOURCE "tsc"

static inline uint64_t cycle_counter_read(void) {
    return __builtin_ia32_rdtsc();
}
