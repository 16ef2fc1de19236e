/* Unwinds what the samplers deliver, and writes it to the journal as samples.
 *
 * Where both run, each moment of CPU time belongs to one, by tests that both can make. The tick has
 * time in the kernel (unless perf may sample it), stacks that reach past perf's copy, and the start
 * of short threads. Perf has the rest. Each is unbiased on its share, and either works alone. */
#pragma once

#include "collect/annotations.h"
#include "collect/placement.h"
#include "unwind/unwinder.h"

struct attribution {
    struct tracker *tracker;
    struct placement *placement;
    struct annotations *annotations;
    uint32_t perf_copy_size; /* 0 without perf */
    bool perf_samples_kernel;
    uint64_t tick_interval_ns;

    /* The weight of the samples that were stored, and that a pause or the selection left out. */
    uint64_t kept_ns, dropped_ns;
    struct rule_cache rules;
    u64_vector frames;
};

void attribution_deinit(struct attribution *attribution);

/* The user time after which a thread is surely no longer young. */
uint64_t attribution_mature_ns(const struct attribution *attribution, uint64_t perf_period_ns);
void attribution_set_ticking(struct attribution *attribution, struct thread *thread, bool ticking);

/* For other stacks than samples'. Leaves the frames, leaf first, in `attribution->frames`. */
enum unwind_end attribution_unwind(struct attribution *attribution, const struct thread *thread,
                                   struct snapshot *snapshot);

struct perf_sample {
    struct task_id task;
    uint64_t time_ns;
    uint32_t weight_ns, cpu;
    bool in_kernel;
    struct span kernel_addresses; /* 8 bytes each, leaf first */
    struct snapshot snapshot;     /* without an `abi` if the thread has no user state */
};

void attribution_add_perf(struct attribution *attribution, struct perf_sample *sample);

struct tick_sample {
    struct task_id task;
    uint64_t time_ns;
    uint32_t user_ns, system_ns, cpu;
    struct snapshot snapshot;
};

/* With `may_refuse`, returns false and writes nothing if the stack leads to an unknown address. */
bool attribution_add_tick(struct attribution *attribution, const struct tick_sample *tick,
                          bool may_refuse);

void attribution_add_exit_time(struct attribution *attribution, struct task_id task,
                               uint64_t time_ns, uint32_t system_ns);
