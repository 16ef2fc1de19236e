/* Reads the selected samples a block at a time, decoding only the columns that matter. */
#pragma once

#include "base/notice.h"
#include "profile/profile.h"
#include "store/sample_block.h"

#define SCAN_COLUMN(column) (1U << (column))

struct scan {
    /* The current block's selected samples: their weights, and the columns that were asked for. */
    uint32_t *columns[SAMPLE_COLUMN_COUNT];
    size_t count;
    uint64_t total_ns; /* of all selected samples so far */

    const struct profile *profile;
    const block_vector *blocks;
    unsigned wanted;
    size_t next_block, capacity;
    bool *keep;
    struct progress progress;
};

/* `wanted` is a set of SCAN_COLUMN bits. */
struct scan scan_begin(const struct profile *profile, unsigned wanted);
/* Reads runs in place of samples. Filters on code and CPUs do not apply to them. */
struct scan scan_begin_runs(const struct profile *profile, unsigned wanted);
void scan_end(struct scan *scan);

bool scan_is_done(const struct scan *scan);
MUST_USE struct error *scan_next(struct scan *scan);
