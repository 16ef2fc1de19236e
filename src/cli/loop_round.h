/* One run of a program with copies of the hot functions of a survey: what is planned before it, and
 * what is recorded after. */
#pragma once

#include "analysis/loop_choice.h"
#include "cli/invocation.h"
#include "collect/loop_host.h"

/* Start from zeros. It must not move. */
struct loop_round {
    const struct invocation *invocation;
    const struct analysis *analysis;
    uint32_t number;
    struct result *earlier; /* the survey, perhaps with the findings of other rounds */
    struct selection selection;
    struct profile profile;
    struct survey survey;
    struct loop_choice choice;
    struct loop_host host;
};

/* Reads the survey in `directory`. Release the round even if this fails. */
MUST_USE struct error *loop_round_init(struct loop_round *round,
                                       const struct invocation *invocation, const char *directory);
void loop_round_deinit(struct loop_round *round);

/* Chooses the loops, and puts the copies into `host`. */
MUST_USE struct error *loop_round_plan(struct loop_round *round);

/* After the run: writes this rank's file. */
MUST_USE struct error *loop_round_record(struct loop_round *round,
                                         const struct collect_options *options, int exit_status);

/* After all ranks have: measures the machine, and gives the whole result, sealed and unsaved. */
MUST_USE struct error *loop_round_conclude(struct loop_round *round, const char *directory,
                                           struct result **result);
