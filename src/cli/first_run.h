/* The survey that comes before a run with copies. A child collects it, because a collector changes
 * its own signals, limits and streams, and the second run must inherit the same as the first. */
#pragma once

#include "collect/collect.h"

struct first_run {
    int exit_status;
    bool was_interrupted; /* by a signal to Sonde */
    bool took_input;      /* that cannot be given again */
};

/* An error means that nothing was started, and the directory is removed. The user is told of an
 * interruption, after which no second run may follow. */
MUST_USE struct error *first_run_collect(const struct collect_options *options,
                                         struct first_run *outcome);
