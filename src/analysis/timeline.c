#include "analysis/timeline.h"

#include "profile/scan.h"

/* Time past the end, which rounding can give, joins the last bin. */
static void spread(const struct timeline *timeline, struct timeline_bin *row, uint32_t state,
                   struct time_span span) {
    size_t last = timeline->bin_count - 1,
           bin = (span.begin_ns - timeline->from_ns) / timeline->bin_ns;
    for (bin = MIN(bin, last); bin < last; bin++) {
        uint64_t edge_ns = timeline->from_ns + (bin + 1) * timeline->bin_ns;
        if (span.end_ns <= edge_ns)
            break;
        row[bin].state_ns[state] += edge_ns - span.begin_ns;
        span.begin_ns = edge_ns;
    }
    row[bin].state_ns[state] += span.end_ns - span.begin_ns;
}

/* `rows` is by thread, and counts from 1. */
static struct error *add_states(struct timeline *timeline, const struct profile *profile,
                                const uint32_t *rows) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_STATES,
                                         SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) |
                                             SCAN_COLUMN(SAMPLE_VALUE));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        const uint32_t *threads = scan.columns[SAMPLE_THREAD], *states = scan.columns[SAMPLE_VALUE];
        for (size_t i = 0; i < scan.count; i++) {
            /* The scan rounds the time of a span that it cuts up to a microsecond. */
            uint64_t begin_ns = scan_time_ns(&scan, i);
            if (begin_ns - timeline->from_ns < NS_PER_US)
                begin_ns = timeline->from_ns;
            if (rows[threads[i]] && states[i] < STATE_COUNT)
                spread(timeline, timeline_row(timeline, rows[threads[i]] - 1), states[i],
                       (struct time_span){begin_ns, begin_ns + scan.columns[SAMPLE_WEIGHT][i]});
        }
    }
    return NULL;
}

/* A sample stands for the time just before it. */
static struct error *add_samples(struct timeline *timeline, const struct profile *profile,
                                 const uint32_t *rows) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin(profile, SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t row = rows[scan.columns[SAMPLE_THREAD][i]];
            uint64_t weight_ns = scan.columns[SAMPLE_WEIGHT][i];
            uint64_t end_ns = MAX(scan_time_ns(&scan, i), timeline->from_ns + weight_ns);
            if (row)
                spread(timeline, timeline_row(timeline, row - 1), STATE_RUNNING,
                       (struct time_span){end_ns - weight_ns, end_ns});
        }
    }
    return NULL;
}

static struct error *add_cut_samples(struct timeline *timeline, const struct profile *profile,
                                     const uint32_t *rows) {
    struct selection wider = {.from_ns = timeline->from_ns, .to_ns = timeline->to_ns + UINT32_MAX};
    struct profile reaching = *profile;
    reaching.selection = &wider;
    CLEANUP(scan_end)
    struct scan scan = scan_begin(&reaching, SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD));
    /* Samples are nearly in order, so most lie within the same bin as the one before. */
    struct time_span edges = {0};
    size_t bin = 0;
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        const uint32_t *threads = scan.columns[SAMPLE_THREAD],
                       *weights_ns = scan.columns[SAMPLE_WEIGHT],
                       *times_us = scan.columns[SAMPLE_TIME];
        uint64_t block_ns = scan.blocks->items[scan.next_block - 1].begin_ns;
        for (size_t i = 0, count = scan.count; i < count; i++) {
            if (!rows[threads[i]])
                continue;
            struct timeline_bin *row = timeline_row(timeline, rows[threads[i]] - 1);
            /* An early tick may stand for more time than has passed. None of it is to be lost. */
            uint64_t end_ns = MAX(block_ns + times_us[i] * NS_PER_US, weights_ns[i]);
            uint64_t begin_ns = end_ns - weights_ns[i];
            if (begin_ns >= edges.begin_ns && end_ns <= edges.end_ns) {
                row[bin].state_ns[STATE_RUNNING] += end_ns - begin_ns;
                continue;
            }
            struct time_span span = {MAX(begin_ns, timeline->from_ns),
                                     MIN(end_ns, timeline->to_ns)};
            if (span.begin_ns >= span.end_ns)
                continue;
            spread(timeline, row, STATE_RUNNING, span);
            bin = (span.end_ns - 1 - timeline->from_ns) / timeline->bin_ns;
            edges = (struct time_span){timeline_bin_begin_ns(timeline, bin),
                                       timeline_bin_begin_ns(timeline, bin + 1)};
        }
    }
    return NULL;
}

static bool needs_samples(const struct profile *profile) {
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++)
        if (column != SAMPLE_THREAD && profile->passes[column])
            return true;
    return !sample_block_has_series(profile->result, SERIES_STATES);
}

static void make_bins(struct timeline *timeline, const struct profile *profile, size_t row_count,
                      size_t bin_count) {
    const struct selection *selection = profile->selection;
    uint64_t elapsed_ns = result_number(profile->result, FACT_ELAPSED_NS);
    uint64_t to_ns = selection->to_ns ? MIN(selection->to_ns, elapsed_ns) : elapsed_ns;
    uint64_t length_ns = to_ns > selection->from_ns ? to_ns - selection->from_ns : 1;
    uint64_t bin_ns = (length_ns - 1) / MAX(bin_count, 1) + 1;
    *timeline = (struct timeline){selection->from_ns, selection->from_ns + length_ns, bin_ns,
                                  (length_ns - 1) / bin_ns + 1};
    timeline->bins = memory_allocate(row_count * timeline->bin_count, sizeof *timeline->bins);
}

struct error *timeline_init_rows(struct timeline *timeline, const struct profile *profile,
                                 enum series series, struct timeline_rows rows, size_t bin_count) {
    make_bins(timeline, profile, rows.count, bin_count);
    timeline->of_samples = series == SERIES_SAMPLES;
    return timeline->of_samples ? add_cut_samples(timeline, profile, rows.by_thread)
                                : add_states(timeline, profile, rows.by_thread);
}

struct error *timeline_init(struct timeline *timeline, const struct profile *profile,
                            const uint32_t *threads, size_t thread_count, size_t bin_count) {
    make_bins(timeline, profile, thread_count, bin_count);
    timeline->of_samples = needs_samples(profile);
    AUTO_FREE uint32_t *rows = memory_allocate(profile->result->threads.count, sizeof *rows);
    for (size_t row = 0; row < thread_count; row++)
        rows[threads[row]] = (uint32_t)row + 1;
    return timeline->of_samples ? add_samples(timeline, profile, rows)
                                : add_states(timeline, profile, rows);
}

void timeline_deinit(struct timeline *timeline) {
    free(timeline->bins);
    timeline->bins = NULL;
}
