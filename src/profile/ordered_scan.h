/* The selected rows of a series, or the runs, in the order of their beginnings. Only the blocks
 * that overlap in time are in memory at once. */
#pragma once

#include "profile/scan.h"

struct timed_row {
    struct sample sample;
    uint64_t duration_ns;
};

/* Of rows that begin together, the longest comes first. False ends the
 * scan. */
typedef bool timed_row_visitor(const struct timed_row *row, void *context);

/* `scan` is fresh, and has all columns. */
MUST_USE struct error *ordered_scan_visit(struct scan *scan, timed_row_visitor *visit,
                                          void *context);
