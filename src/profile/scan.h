/* Reads the selected samples a block at a time, decoding only the columns that matter.
 *
 * A filter applies to the series that have its column. The time filter cuts spans to size, and a
 * wait or an instance of a region is counted where it began. */
#pragma once

#include "base/clock.h"
#include "base/notice.h"
#include "profile/profile.h"
#include "store/sample_block.h"

#define SCAN_COLUMN(column) (1U << (column))
#define SCAN_ALL_COLUMNS (SCAN_COLUMN(SAMPLE_COLUMN_COUNT) - 1)

struct scan {
    /* The current block's selected samples: their weights, and the columns that were asked for. */
    const uint32_t *columns[SAMPLE_COLUMN_COUNT];
    size_t count;
    uint64_t total_ns; /* of all selected samples so far */

    const struct profile *profile;
    const block_vector *blocks;
    enum series series;
    enum sample_column needs;  /* as in a measure */
    uint32_t event;            /* likewise */
    unsigned wanted, filtered; /* sets of columns */
    size_t next_block, capacity;
    uint32_t *own[SAMPLE_COLUMN_COUNT]; /* where a column is, unless it is in the result's cache */
    bool *keep;
    uint32_t *kept; /* the indexes of the rows to keep */
    struct progress progress;
};

/* `wanted` is a set of SCAN_COLUMN bits. */
struct scan scan_begin(const struct profile *profile, unsigned wanted);
/* These leave aside what the profile weighs. */
struct scan scan_begin_measure(const struct profile *profile, const struct measure *measure,
                               unsigned wanted);
struct scan scan_begin_series(const struct profile *profile, enum series series, unsigned wanted);
struct scan scan_begin_unfiltered(const struct profile *profile, enum series series,
                                  unsigned wanted);
/* Reads runs in place of samples. They are selected by thread, task, frame and beginning. */
struct scan scan_begin_runs(const struct profile *profile, unsigned wanted);
void scan_end(struct scan *scan);

bool scan_is_done(const struct scan *scan);
MUST_USE struct error *scan_next(struct scan *scan);

/* A row of the current block. The columns that were not asked for are 0. */
struct sample scan_row(const struct scan *scan, size_t index);

/* Its time alone, which must have been asked for. */
static inline uint64_t scan_time_ns(const struct scan *scan, size_t index) {
    return scan->blocks->items[scan->next_block - 1].begin_ns +
           scan->columns[SAMPLE_TIME][index] * NS_PER_US;
}
