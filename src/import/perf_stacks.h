/* The frames of a recorded sample: from its address, the chain that the kernel walked, and the copy
 * of the user's stack. */
#pragma once

#include "import/perf_layout.h"
#include "unwind/rule_cache.h"

/* Set `modules`, and zero the rest. */
struct perf_stacks {
    struct module_table *modules;
    struct rule_cache rules;
    u64_vector frames; /* of the last sample, leaf first; at least one */
};

void perf_stacks_deinit(struct perf_stacks *stacks);

/* `mode` is the record's PERF_RECORD_MISC_CPUMODE_MASK. */
void perf_stacks_build(struct perf_stacks *stacks, struct process *process,
                       struct recorded_sample *sample, unsigned mode);
