/* Runs a program and writes its journal. */
#pragma once

#include "base/error.h"
#include "collect/analysis.h"

struct collect_options {
    const struct analysis *analysis;
    const char *directory; /* a new result directory */
    char *const *command;  /* the program and its arguments, ended by NULL */
    uint64_t interval_ns;
    bool follow_children;
    bool wait_children;
    /* Optional. Called after a chunk is written, if the program is leaving a CPU idle. */
    void (*on_spare_time)(void *context);
    void *context;
};

/* Returns when collection has ended and the journal is closed, with the status that Sonde should
 * exit with. An error means that the program did not start. The modules' files stay open until the
 * process ends, so that finalizing can read those that were deleted. */
MUST_USE struct error *collect_run(const struct collect_options *options, int *exit_status);
