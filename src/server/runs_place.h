/* Where the results of a run go, and how its collectors are reached. */
#pragma once

#include "base/memory.h"
#include "collect/control.h"

/* The directory becomes the result. A wrapper script may collect many times, so with one the
 * directory holds the results, named 0, 1, ... All ranks of an mpirun share one of them. */
struct run_place {
    char *directory;
    bool is_wrapped;
};

/* What follows -r in the command. The caller frees it. */
NEVER_NULL char *run_place_template(const struct run_place *place);
/* The path of the first result, or NULL while there is none. The caller frees it. */
char *run_place_first_result(const struct run_place *place);
/* As control_send, to each collector. It fails if none takes the command. */
MUST_USE struct error *run_place_control(const struct run_place *place, enum control_verb verb,
                                         char **answer);
