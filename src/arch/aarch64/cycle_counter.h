/* AArch64's part of arch/cycle_counter.h. */
#pragma once

#include <stdint.h>

#define CYCLE_COUNTER_CLOCK_SOURCE "arch_sys_counter"

/* The counter runs at 24 MHz to 1 GHz, and is scaled to between 1 and 2 GHz. Without the barrier,
 * the CPU may read it long before the instructions that precede it have run. */
static inline uint64_t cycle_counter_read(void) {
    uint64_t count, frequency;
    __asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
    return count << (__builtin_clz((uint32_t)frequency | 1) - (frequency >> 31 ? 0 : 1));
}
