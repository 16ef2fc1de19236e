/* Each counted loop against the machine's limits. A loop's own work is divided by its own CPU time,
 * both summed over all threads and ranks, so a rate is that of one thread. Counts know no time and
 * no thread: a selection chooses among the loops, but their figures are those of the whole run. */
#pragma once

#include "analysis/roofline_roofs.h"
#include "analysis/survey.h"

/* A time from fewer samples is too uncertain to divide by. */
#define ROOFLINE_LEAST_SAMPLES 10

struct roofline_loop {
    uint32_t id; /* of the source loop */
    const struct loop_count *count;
    uint64_t self_ns;
    uint32_t threads; /* that shared it on one host, if it has time */
    bool has_rates;   /* else what follows is zero */
    double flop_per_s, bytes_per_s;
    struct roofline_bound bound;
};

struct roofline {
    struct selection everything;
    struct profile profile; /* of the whole run, like the survey */
    struct survey survey;
    struct loop_counts counts;
    const char *mismatch; /* why the counts and the times cover different work, or NULL */
    VECTOR(struct roofline_loop) loops; /* by falling self time */
    uint64_t uncounted_ns;              /* the self time of the loops without counts */
};

static inline bool roofline_applies(const struct result *result) {
    return roofline_has_roofs(result) && result->stretches.count > 1;
}

/* Release it even if this fails. */
MUST_USE struct error *roofline_init(struct roofline *roofline, struct profile *selected);
void roofline_deinit(struct roofline *roofline);
