/* An event that paces the samples of time in place of the kernel's clock. */
#pragma once

#include "collect/event.h"

struct cycle_clock {
    const struct pmus *pmus;
    struct event event;
    double events_per_ns;
};

/* Samples this thread for a few milliseconds, since a virtual PMU may accept an event and never
 * count it, or never interrupt. Returns NULL, or the reason against it, which the caller frees. */
char *cycle_clock_init(struct cycle_clock *clock, const struct pmus *pmus, const char *name);
void cycle_clock_describe(const struct cycle_clock *clock, uint32_t cpu, uint64_t period_ns,
                          struct perf_event_attr *attributes);
