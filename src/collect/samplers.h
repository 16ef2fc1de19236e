/* Chooses the samplers of a run from what the user asks and the machine and program allow, and
 * drives them as one. */
#pragma once

#include "collect/collect.h"
#include "collect/event_source.h"
#include "collect/perf_source.h"
#include "collect/runtime_source.h"

/* Set `options` and `attribution`, and zero the rest. It must not move afterwards. */
struct samplers {
    const struct collect_options *options;
    struct attribution *attribution;
    struct perf_source perf;
    struct event_source events;
    struct cycle_clock cycles;
    struct runtime_host host;
    struct runtime_source runtime;
    char **environment; /* for the program; NULL for Sonde's own */
    char *why_no_tick;  /* in the launched program itself; NULL if it has one */
    bool has_perf;
};

void samplers_deinit(struct samplers *samplers);

/* Before a launch's fork. */
void samplers_prepare_launch(struct samplers *samplers, uint32_t cpu_count);
/* `pid` waits to exec, or is to be attached to. Fails if nothing can sample it. */
MUST_USE struct error *samplers_open(struct samplers *samplers, uint32_t pid, bool attaches);

void samplers_set_sampling(struct samplers *samplers, bool sampling);
/* Tells the wrappers that keep sums of the user's order. */
void samplers_order_pause(struct samplers *samplers, bool paused, bool held);
void samplers_gather(struct samplers *samplers, struct merge *merge);
/* How often samplers_gather is due. */
uint64_t samplers_drain_interval_ns(const struct samplers *samplers);
/* Due a few times a second. */
void samplers_tidy(struct samplers *samplers, uint64_t now_ns);
