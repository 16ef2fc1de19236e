/* One run of a program with copies of the hot functions of a survey, and its plan. */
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

static inline bool loop_round_watches(const struct loop_round *round) {
    return round->analysis->second_run == SECOND_RUN_DEPENDENCES;
}

static inline bool loop_round_seeks_roofs(const struct loop_round *round) {
    return round->analysis->second_run == SECOND_RUN_ROOFLINE;
}
