#include "analysis/gain_model.h"

#include <math.h>
#include <stdio.h>

#define USUAL_FORK_JOIN_NS 1500

void gain_machine_extrapolate(struct gain_machine *machine) {
    for (size_t team = machine->measured_teams; team < GAIN_TEAM_COUNT; team++)
        machine->fork_join_ns[team] =
            team ? GAIN_COST_GROWTH * machine->fork_join_ns[team - 1] : USUAL_FORK_JOIN_NS;
}

struct gain_machine gain_machine_of(const struct result *result) {
    struct gain_machine machine = {0};
    for (size_t team = 0; team < GAIN_TEAM_COUNT; team++) {
        char key[sizeof FACT_FORK_JOIN_NS + 16];
        snprintf(key, sizeof key, FACT_FORK_JOIN_NS "%u", gain_team_threads(team));
        uint64_t cost_ns = result_number(result, key);
        if (!cost_ns)
            break;
        machine.fork_join_ns[machine.measured_teams++] = (double)cost_ns;
    }
    gain_machine_extrapolate(&machine);
    return machine;
}

/* An entry lasts as long as the thread with the most iterations. */
double gain_threaded_ns(const struct gain_machine *machine, struct gain_loop loop, size_t team) {
    double trips = loop.iterations / loop.entries;
    double longest_share = fmin(ceil(trips / gain_team_threads(team)) / trips, 1);
    return loop.time_ns * longest_share + loop.entries * machine->fork_join_ns[team];
}

double gain_of_program(const struct gain_machine *machine, struct gain_loop loop, size_t team,
                       double program_ns) {
    double before_ns = fmax(program_ns, loop.time_ns);
    return before_ns / (before_ns - loop.time_ns + gain_threaded_ns(machine, loop, team));
}
