/* How much faster a program gets when a team of threads shares one loop's iterations. It takes the
 * iterations to cost alike, and each core to be as fast as the one that was measured. */
#pragma once

#include "store/result.h"

#define GAIN_TEAM_COUNT 6 /* of 2, 4, and so on to 64 threads */
/* What each doubling of a team is taken to multiply its cost by, past those that were measured. */
#define GAIN_COST_GROWTH 1.7

static inline unsigned gain_team_threads(size_t team) {
    return 2U << team;
}

struct gain_machine {
    double fork_join_ns[GAIN_TEAM_COUNT];
    size_t measured_teams; /* the first so many; with none, a usual cost stands in */
};

/* The time is with inner loops and callees. Entries and iterations are above 0. */
struct gain_loop {
    double time_ns, entries, iterations;
};

/* Fills in the teams that were not measured. */
void gain_machine_extrapolate(struct gain_machine *machine);
struct gain_machine gain_machine_of(const struct result *result);

/* The loop's elapsed time with a team. */
double gain_threaded_ns(const struct gain_machine *machine, struct gain_loop loop, size_t team);
/* The program's time before, over its time after: below 1 for a loss. */
double gain_of_program(const struct gain_machine *machine, struct gain_loop loop, size_t team,
                       double program_ns);
