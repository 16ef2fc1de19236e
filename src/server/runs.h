/* Collections that the page starts. These routes exist only with --enable-server-profiling. */
#pragma once

#include "server/route.h"
#include "server/runs_choices.h"

struct runs;

NEVER_NULL struct runs *runs_create(const char *data_directory, run_knob_at *knob_at);
/* Stops the collections that are running, and waits for their results. Accepts NULL. */
void runs_destroy(struct runs *runs);

#define RUNS_ROUTE_PREFIX "runs"

/* Their context is the runs. They take every name that starts with the prefix. */
MUST_USE route_handler runs_get, runs_post;
