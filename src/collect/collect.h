/* Runs a program, or attaches to one, and writes its journal. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "collect/analysis.h"
#include "collect/launcher.h"

enum sampler_choice {
    SAMPLER_AUTO,
    SAMPLER_PERF,
    SAMPLER_TIMER,
};

/* When to record. Times count from the launch or attach, and 0 is "never". */
struct collect_window {
    bool start_paused;
    uint64_t resume_after_ns;
    uint64_t duration_ns;
    uint64_t data_limit_bytes;
    bool keep_running; /* a launched program is not sent SIGTERM when the collection is stopped */
};

/* Which of the program's own frames and tasks to record. A zeroed one takes everything. */
struct collect_selection {
    uint32_t start_frame, stop_frame;             /* counted from 1; the stop frame is left out */
    string_vector included_tasks, excluded_tasks; /* names, or patterns as for a shell */
};

struct collect_options {
    const struct analysis *analysis;
    unsigned sources;      /* the analysis's, as the knobs change them */
    const char *directory; /* a new result directory */
    struct launcher_place place;
    const char *sampled_ranks; /* a list that base/ranges.h reads, or NULL for all */
    bool unsampled;            /* this rank is not among them */
                               /* One of these. */
    char *const *command;      /* the program and its arguments, ended by NULL */
    uint32_t target_pid;
    const char *target_name;

    int loops_segment; /* with SOURCE_LOOPS: that of a loop_host */

    enum sampler_choice sampler;
    const char *event_config; /* as collect/event_plan.h reads it, or NULL */
    uint64_t interval_ns;
    uint32_t exact_block_size; /* for SOURCE_HEAP; 0 for the usual one */
    struct collect_window window;
    struct collect_selection selection;
    bool follow_children;
    bool wait_children;
    bool quiet;
    /* Optional. Called after a chunk is written, if the program is leaving a CPU idle. */
    void (*on_spare_time)(void *context);
    void *context;
    bool *has_ended; /* Optional. Set to whether the program ended before the collection did. */
};

/* Returns when collection has ended and the journal is closed, with the status that Sonde should
 * exit with. An error means that nothing was started. The modules' files stay open until the
 * process ends, so that finalizing can read those that were deleted. */
MUST_USE struct error *collect_run(const struct collect_options *options, int *exit_status);
