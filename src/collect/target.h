/* The process that a run is about, and the signals that Sonde gets meanwhile. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdio.h>

struct target {
    pid_t pid;
    bool attached;
    int signals;      /* readable when target_handle_signals has work */
    bool interrupted; /* a signal asked Sonde to stop, and there is no program to pass it to */
    /* Of a launched program: */
    bool ended;
    int exit_status;                    /* 128 + N for signal N */
    uint64_t own_cpu_ns, own_system_ns; /* once ended: its time without its children's */
    bool any_children;                  /* it, or an orphan of it, lives */
    /* Once ended, after target_count_bytes: its totals, with the children that it waited for. */
    uint64_t read_bytes, written_bytes;
    FILE *byte_counts;
    /* What it is to inherit. */
    sigset_t original_mask;
    struct sigaction original_on_child;
};

/* Takes over this process's signals. Call it before starting any thread. */
MUST_USE struct error *target_init(struct target *target);
/* Sonde can be interrupted again. */
void target_deinit(struct target *target);

/* Call it while the program lives: the counts of one that has ended cannot be opened. */
void target_count_bytes(struct target *target);

void target_handle_signals(struct target *target);
/* Sends a launched program SIGTERM, and gives it a moment to end. */
void target_terminate(struct target *target);
