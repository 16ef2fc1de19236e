/* The columns of what a second run found out about each loop. A result has those it collected. */
#pragma once

#include "analysis/roofline.h"
#include "analysis/suitability.h"
#include "report/table.h"

enum finding {
    FINDING_ENTRIES,
    FINDING_ITERATIONS,
    FINDING_TRIPS,
    FINDING_FLOP,
    FINDING_SINGLE_FLOP,
    FINDING_DOUBLE_FLOP,
    FINDING_BYTES,
    FINDING_LOADED_BYTES,
    FINDING_STORED_BYTES,
    FINDING_BOUNDS,
    FINDING_WHY_UNCOUNTED,
    FINDING_GFLOPS, /* the first that is no count */
    FINDING_BOUND_BY,
    FINDING_DEPENDENCE,
    FINDING_STRIDES,
    FINDING_GAIN,
    FINDING_COUNT,
};

struct findings {
    struct survey *survey;
    struct loop_counts counts;
    struct roofline roofline;
    struct map roofline_rows; /* by source loop: its index in the roofline's loops, plus one */
    struct suitability suitability;
    unsigned collected; /* a bit for each finding */
};

/* The survey is that of the profile. Release them even if this fails. */
MUST_USE struct error *findings_init(struct findings *findings, struct survey *survey,
                                     struct profile *profile);
void findings_deinit(struct findings *findings);

/* Each takes those that were collected, in order. `version` is 0 for the loop as a whole. */
void findings_add_columns(const struct findings *findings, struct table *table);
void findings_fill(struct findings *findings, uint32_t loop, uint32_t version, union cell *cells);

/* For a report of counts alone: those before FINDING_GFLOPS. */
struct column findings_column(enum finding finding);
void findings_fill_counts(const struct loop_count *count, union cell *cells);
