/* Counted calls within the selection, beside the times that samples measured. */
#pragma once

#include "profile/scan.h"

#define CALL_COUNTS_COLUMNS                                                                        \
    (SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_VALUE) | SCAN_COLUMN(SAMPLE_VALUE_HIGH))

struct counted_function {
    uint64_t calls;  /* from all callers, itself included */
    bool is_counted; /* the result has a count of it, perhaps of another thread or time */
    struct amounts times;
};

/* An arc was counted, or seen on a sampled stack, or both. */
struct counted_arc {
    uint32_t caller, callee; /* functions; the caller is 0 where it is not known */
    uint64_t calls;          /* means nothing unless the callee is counted */
    struct amounts times;    /* the callee's, while this call was on the stack */
};

struct call_counts {
    struct counted_function *functions; /* by function */
    VECTOR(struct counted_arc) arcs;    /* in no order */
    uint64_t calls, total_ns;
};

bool call_counts_exist(const struct result *result);

/* A count knows its thread, its callee, and roughly its time. False if the selection asks for more,
 * such as a task: nothing is then counted. */
bool call_counts_follow_selection(const struct profile *profile);

/* Release the counts even if this fails. */
MUST_USE struct error *call_counts_init(struct call_counts *counts, struct profile *profile);
void call_counts_deinit(struct call_counts *counts);

/* Of the whole run, whatever is selected. */
MUST_USE struct error *call_counts_sum(const struct profile *profile, uint64_t *calls);

/* Whether the filters on code let a row with this stack pass. If not, its callee has no count. */
static inline bool call_counts_stack_passes(const struct profile *profile, uint32_t stack) {
    return stack && (!profile->passes[SAMPLE_STACK] || profile->passes[SAMPLE_STACK][stack]);
}
