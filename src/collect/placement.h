/* Keeps the collector's thread off the CPUs that the program is using, while there are others.
 *
 * Left alone, the scheduler mostly wakes it on the program's CPU, even beside an idle one. It then
 * takes its time from the program, and each evicts the other's data from the caches. */
#pragma once

#include "base/macros.h"

#include <sched.h>

struct placement {
    cpu_set_t allowed, current;
    cpu_set_t busy; /* where samples were taken since the last update */
};

void placement_init(struct placement *placement);
/* Gives the thread all its CPUs back. */
void placement_release(struct placement *placement);

static inline void placement_mark_busy(struct placement *placement, uint32_t cpu) {
    if (cpu < CPU_SETSIZE)
        CPU_SET(cpu, &placement->busy);
}

void placement_update(struct placement *placement);
