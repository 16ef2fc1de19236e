/* What the collector changes about its own process, and a program would inherit. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

struct own_state {
    sigset_t mask;
    struct sigaction actions[3];
    struct rlimit files;
};

/* Only after the fork: the program keeps its own limits, signals and scheduling. */
void own_state_prepare(void);

void own_state_save(struct own_state *state);
/* Undoes all that a collection has changed since, so that the process can become the program. */
void own_state_restore(const struct own_state *state);
