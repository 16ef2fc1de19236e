/* The kernel's own count of the CPU time of a run, against which the samples are held. */
#pragma once

#include "collect/launch.h"
#include "collect/tracker.h"

struct cpu_time {
    uint64_t total_ns, system_ns;
};

struct cpu_meter {
    struct cpu_time earlier; /* of children that this process had before the run */
    struct cpu_time highest;
};

struct cpu_meter cpu_meter_start(void);
/* Never falls. */
struct cpu_time cpu_meter_read(struct cpu_meter *meter, const struct tracker *tracker,
                               const struct launch *launch);
