/* Joins a process that is already running. Nothing is sent to it or loaded into it, so it runs on,
 * or stays stopped, as it would have. */
#pragma once

#include "collect/perf_source.h"

/* Gives the process that a pid (or one of its threads' ids), or else a name, stands for, if this
 * user may profile it. */
MUST_USE struct error *attach_find(uint32_t id, const char *name, uint32_t *pid);

/* Opens perf, paused, on all its threads, and on its descendants' if children are followed, and
 * makes them known to the tracker. A process that has ended is no error. */
MUST_USE struct error *attach_open(struct perf_source *source, struct attribution *attribution,
                                   struct perf_request request);

/* Its command line, quoted as for a shell. The caller frees it. */
char *attach_describe(uint32_t pid);
