/* Collections that the page starts. These routes exist only with --enable-server-profiling. */
#pragma once

#include "server/route.h"

struct runs;

/* A row of the command line's table of knobs. The name is NULL past the last. */
struct run_knob {
    const char *name, *value_name, *summary;
};
typedef struct run_knob run_knob_at(size_t index);

NEVER_NULL struct runs *runs_create(const char *data_directory);
/* Stops the collections that are running, and waits for their results. Accepts NULL. */
void runs_destroy(struct runs *runs);

#define RUNS_ROUTE_PREFIX "runs"

/* Their context is the runs. They take every name that starts with the prefix. */
MUST_USE route_handler runs_get, runs_post;
