/* The parts of a run, and the steps that its loop and its commands share. */
#pragma once

#include "collect/cpu_meter.h"
#include "collect/heap_blocks.h"
#include "collect/launch.h"
#include "collect/launched_ranks.h"
#include "collect/samplers.h"
#include "collect/waker.h"

struct collector {
    const struct collect_options *options;
    struct recorder recorder;
    struct target target;
    struct launch launch;
    struct tracker tracker;
    struct placement placement;
    struct annotations annotations;
    struct attribution attribution;
    struct samplers samplers;
    struct merge merge;
    struct cpu_meter meter;
    struct waker waker;
    struct launched_ranks launched_ranks;
    struct heap_blocks heap_blocks; /* empty without SOURCE_HEAP */
    int listener;
    uint32_t cpu_count; /* that the target may use */

    uint64_t elapsed_ns;      /* up to which all is delivered */
    uint64_t wished_drain_ns; /* unless 0, an observer wants the next drain by this elapsed time */
    double recorded_share;    /* of the CPU time, lately */
    bool sampling; /* the samplers run, as they do through a short pause of the program's own */
    bool at_data_limit, stopped;
};

/* Delivers what the samplers have, and so advances `elapsed_ns`. */
void collector_drain(struct collector *collector);
/* Brings the CPU total up to now. */
struct cpu_time collector_read_meter(struct collector *collector);
/* The totals up to `elapsed_ns`. */
struct journal_totals collector_totals(struct collector *collector);
void collector_flush(struct collector *collector, bool final);

void collector_mark(struct collector *collector, enum mark_kind kind, const char *label);
/* For the user's pauses, during which nothing is sampled or stored. Past the data limit, there is
 * no resuming. */
void collector_set_paused(struct collector *collector, bool paused);
/* After a drain: stops the samplers in a long pause of the program's own, and starts them again. */
void collector_follow_program(struct collector *collector);
