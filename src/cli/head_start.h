/* Finalizes on a spare CPU while the program still runs, so that the summary follows its exit at
 * once. No thread exists before the first wake: none at the fork, and none at all in a short run.
 */
#pragma once

#include "finalize/finalize.h"

#include <pthread.h>
#include <semaphore.h>

/* Set `directory` and `options`, and zero the rest. */
struct head_start {
    const char *directory;
    const struct finalize_options *options;

    struct finalizer *finalizer; /* the thread's own, until it is joined */
    bool running;
    pthread_t thread;
    sem_t wakes;
    atomic_bool stop;
};

void head_start_deinit(struct head_start *head_start);

/* Never waits. `context` is the head start. */
void head_start_wake(void *context);

/* Ends the thread and finalizes what is left. */
MUST_USE struct error *head_start_finish(struct head_start *head_start, struct result **result);
