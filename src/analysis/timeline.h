/* Each thread's time by state, in bins of equal length. It takes one pass over the rows. */
#pragma once

#include "profile/profile.h"

struct time_span {
    uint64_t begin_ns, end_ns;
};

struct timeline_bin {
    uint64_t state_ns[STATE_COUNT];
};

struct timeline {
    uint64_t from_ns, to_ns; /* the selected part of the run */
    uint64_t bin_ns;         /* the last bin may be shorter */
    size_t bin_count;
    /* The bins hold CPU samples, as STATE_RUNNING. That is so if the result has no states, or if a
     * filter asks about more than threads and processes. */
    bool of_samples;
    struct timeline_bin *bins;
};

/* Fills a row of `bin_count` bins, or of fewer for a very short time, for each of these distinct
 * threads. Release the timeline even if this fails. */
MUST_USE struct error *timeline_init(struct timeline *timeline, const struct profile *profile,
                                     const uint32_t *threads, size_t thread_count,
                                     size_t bin_count);
/* Several threads may share a row. */
struct timeline_rows {
    const uint32_t *by_thread; /* counted from 1; 0 for none */
    size_t count;
};
/* Likewise from SERIES_SAMPLES or SERIES_STATES, for drawing: a sample whose time lies across an
 * edge of the selection is cut there, and not moved inside. */
MUST_USE struct error *timeline_init_rows(struct timeline *timeline, const struct profile *profile,
                                          enum series series, struct timeline_rows rows,
                                          size_t bin_count);
void timeline_deinit(struct timeline *timeline);

static inline struct timeline_bin *timeline_row(const struct timeline *timeline, size_t row) {
    return timeline->bins + row * timeline->bin_count;
}

static inline uint64_t timeline_bin_begin_ns(const struct timeline *timeline, size_t bin) {
    return MIN(timeline->from_ns + bin * timeline->bin_ns, timeline->to_ns);
}

static inline uint64_t timeline_bin_total_ns(const struct timeline_bin *bin) {
    uint64_t total_ns = 0;
    for (size_t state = 0; state < STATE_COUNT; state++)
        total_ns += bin->state_ns[state];
    return total_ns;
}
