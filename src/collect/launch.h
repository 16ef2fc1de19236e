/* Starts the program as it would start without Sonde. */
#pragma once

#include "collect/target.h"

struct launch {
    const char *program;
    pid_t pid;
    int gate; /* a socket to the child, until it has called exec; else -1 */
};

/* Forks a child that waits for launch_release. Call it before changing limits or scheduling: the
 * program inherits this process's state. */
MUST_USE struct error *launch_init(struct launch *launch, struct target *target,
                                   char *const *command, char *const *environment);
/* Ends a child that was never released. */
void launch_deinit(struct launch *launch);

/* Returns once the program runs. */
MUST_USE struct error *launch_release(struct launch *launch);

/* The error that starting the program would give, where that can be told beforehand. */
MUST_USE struct error *launch_check(const char *program);
/* This process becomes the program, unless there is an error. */
MUST_USE struct error *launch_in_place(char *const *command);
