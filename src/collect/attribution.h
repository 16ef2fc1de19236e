/* Unwinds what the samplers deliver, and writes it to the journal as samples. */
#pragma once

#include "collect/placement.h"
#include "collect/tracker.h"
#include "unwind/unwinder.h"

/* Set `tracker` and `placement`, and zero the rest. */
struct attribution {
    struct tracker *tracker;
    struct placement *placement;
    struct rule_cache rules;
    u64_vector frames;
};

void attribution_deinit(struct attribution *attribution);

struct perf_sample {
    struct task_id task;
    uint64_t time_ns;
    uint32_t weight_ns, cpu;
    bool in_kernel;
    struct span kernel_addresses; /* 8 bytes each, leaf first */
    struct snapshot snapshot;     /* without an `abi` if the thread has no user state */
};

void attribution_add_perf(struct attribution *attribution, struct perf_sample *sample);
