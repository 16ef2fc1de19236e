/* The counts of a result's events, summed over its ranks. */
#pragma once

#include "base/arena.h"
#include "store/result.h"

#define CORE_KIND_LIMIT 3

struct event_total {
    const char *name;
    unsigned flags; /* enum count_flags */
    /* Scaled up for the time in which the event had no counter. It means nothing if `running_ns` is
     * 0. */
    double count;
    double enabled_ns, running_ns;
    struct {
        double count, running_ns;
    } kinds[CORE_KIND_LIMIT]; /* as counted on each kind of core */
};

struct event_totals {
    struct arena arena;
    VECTOR(struct event_total) list;
};

void event_totals_init(struct event_totals *totals, const struct result *result);
void event_totals_deinit(struct event_totals *totals);

/* Adds one rank's FACT_EVENT_COUNTS to totals that began as zeros. */
void event_totals_add(struct event_totals *totals, const char *lines);
/* NULL if it was not counted. */
const struct event_total *event_totals_find(const struct event_totals *totals, const char *name);
