/* What a run's counts of events say: each metric is a value, or the reason why there is none. They
 * cover the whole run and all ranks. A result has counts if it was collected with SOURCE_COUNTS. */
#pragma once

#include "analysis/event_totals.h"

enum event_metric_id {
    METRIC_IPC,
    METRIC_MEMORY_STALLS, /* the share of cycles or slots that waited for data */
    /* The first level of the top-down method: shares of the pipeline's slots, which sum to 1. */
    METRIC_RETIRING,
    METRIC_FRONT_END_BOUND,
    METRIC_BAD_SPECULATION,
    METRIC_BACK_END_BOUND,
    METRIC_BRANCH_MISPREDICTIONS, /* a share of the branches */
    METRIC_L1_MISSES,             /* these three for each 1,000 instructions */
    METRIC_CACHE_MISSES,
    METRIC_TLB_MISSES,
    METRIC_PAGE_FAULTS, /* for each second of CPU time */
    METRIC_COUNT,
};

struct event_metric {
    const char *key, *title; /* for programs, and for people */
    const char *unit;        /* follows the value; NULL for a share, from 0 to 1 */
    double value;
    const char *why_not; /* NULL if there is a value; else it follows "not available: " */
};

struct event_metrics {
    struct arena arena;
    struct event_metric of[METRIC_COUNT];
};

void event_metrics_init(struct event_metrics *metrics, const struct result *result);
/* Likewise. `why_no_hardware` is empty if hardware events were counted. */
void event_metrics_compute(struct event_metrics *metrics, const struct event_totals *totals,
                           const char *why_no_hardware);
void event_metrics_deinit(struct event_metrics *metrics);
