/* Reads a series whose rows are spans of time, such as states. Unlike a sample, a span that begins
 * before the selected time may reach into it, so spans are cut at its edges. */
#pragma once

#include "base/clock.h"
#include "profile/scan.h"

struct time_span {
    uint64_t begin_ns, end_ns;
};

struct span_scan {
    struct scan scan; /* drive this with scan_is_done and scan_next */
    struct time_span selected;
    struct profile profile;
    struct selection selection;
};

/* Of the filters, only those on threads and processes apply, and only if SAMPLE_THREAD is wanted.
 * The scan must not move afterwards. */
void span_scan_begin(struct span_scan *spans, const struct profile *profile, enum series series,
                     unsigned wanted);
void span_scan_end(struct span_scan *spans);

/* The time of a row of the current block. */
static inline uint64_t span_scan_time_ns(const struct scan *scan, size_t row) {
    return scan->blocks->items[scan->next_block - 1].begin_ns +
           scan->columns[SAMPLE_TIME][row] * NS_PER_US;
}

/* The part of a row that is selected, which may be empty. */
static inline struct time_span span_scan_get(const struct span_scan *spans, size_t row) {
    uint64_t time_ns = span_scan_time_ns(&spans->scan, row);
    uint64_t begin_ns = MAX(time_ns, spans->selected.begin_ns);
    uint64_t end_ns =
        MIN(time_ns + spans->scan.columns[SAMPLE_WEIGHT][row], spans->selected.end_ns);
    return (struct time_span){begin_ns, MAX(begin_ns, end_ns)};
}
