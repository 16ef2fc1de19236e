/* The part of a profile that a user asked about, as it was typed. A zeroed selection is the whole
 * profile, with inlined functions shown. */
#pragma once

#include "store/result.h"

enum loop_mode {
    LOOP_MODE_AUTO,
    LOOP_MODE_FUNCTION_ONLY,
    LOOP_MODE_LOOP_AND_FUNCTION,
};

struct selection {
    string_vector filters; /* each "KEY=VALUE" or "KEY!=VALUE" */
    uint64_t from_ns;      /* samples at or after this time */
    uint64_t to_ns;        /* and before this one; 0 for the end */
    bool fold_inlined; /* --inline-mode off: inlined code counts as the function that holds it */
    enum loop_mode loop_mode;
    const char *measure; /* the name of the one that leads, or NULL */
    /* Unless 0, a sample of CPU time weighs its variance, divided by this: the longest period of a
     * sampler. A heavier row counts as several samples of that period. */
    uint64_t variance_unit_ns;
};

static inline bool selection_is_partial(const struct selection *selection) {
    return selection->filters.count || selection->from_ns || selection->to_ns;
}

/* Whether the top-down tree has loops. */
bool selection_wants_loops(const struct selection *selection, const struct result *result);

/* Seconds from the launch. */
MUST_USE struct error *selection_parse_time(const char *typed, uint64_t *time_ns);
/* "FROM:TO", of which either may be left out. */
MUST_USE struct error *selection_parse_time_range(const char *typed, struct selection *selection);
