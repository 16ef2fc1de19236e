/* The processes of one run. They form a session of their own, which a thread watches. */
#pragma once

#include "server/runs_output.h"
#include "server/runs_place.h"
#include "server/runs_plan.h"

struct job;

struct job_status {
    bool is_stopping, has_ended;
    int exit_status; /* once it has ended; 128 + N for signal N */
    uint64_t elapsed_ns;
};

/* `sonde` is the program's path. The place's directory is empty, and is removed if it stays so. */
MUST_USE struct error *job_start(struct run_plan *plan, const char *sonde,
                                 const struct run_place *place, struct job **job);
/* Waits for its end. */
void job_destroy(struct job *job);

/* Any thread may call the rest. */

/* Ends the collection and all that the job started, and leaves Sonde time to finalize. */
void job_stop(struct job *job);
struct job_status job_status(struct job *job);
/* As run_output_read and run_output_last_notice. */
json_t *job_read_output(struct job *job, uint64_t offset);
char *job_last_notice(struct job *job);
