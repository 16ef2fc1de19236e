/* The kernel's own count of the CPU time of a run, against which the samples are held. */
#pragma once

#include "collect/target.h"
#include "track/tracker.h"

struct cpu_time {
    uint64_t total_ns, system_ns;
};

struct cpu_meter {
    const struct tracker *tracker;
    const struct target *target;
    struct cpu_time highest; /* of the readings, which count from no particular moment */
    struct cpu_time counted;
};

/* Counting starts now. */
struct cpu_meter cpu_meter_start(const struct tracker *tracker, const struct target *target);
/* Adds this share of the time since the last call. Returns the sum. */
struct cpu_time cpu_meter_read(struct cpu_meter *meter, double share);
