/* Starts the program as it would start without Sonde, and watches over it: its end, the daemons
 * that it leaves, and signals that were meant for it. */
#pragma once

#include "base/error.h"

#include <signal.h>

struct launch {
    char *const *command;
    pid_t pid;
    int gate;    /* a socket to the child, until it has called exec */
    int signals; /* readable when launch_handle_signals has work */
    bool ended;
    int exit_status;                    /* once ended; 128 + N for signal N */
    bool any_children;                  /* the program, or an orphan of it, lives */
    bool interrupted;                   /* a signal asked to stop waiting for orphans */
    uint64_t own_cpu_ns, own_system_ns; /* once ended: its time without its children's */
};

/* Forks a child that waits for launch_release. Call it before starting threads or changing limits:
 * the program inherits this process's state. */
MUST_USE struct error *launch_init(struct launch *launch, char *const *command);
/* Ends a child that was never released. */
void launch_deinit(struct launch *launch);

/* Returns once the program runs. */
MUST_USE struct error *launch_release(struct launch *launch);
void launch_handle_signals(struct launch *launch);
