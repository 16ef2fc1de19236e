/* What the form offers. */
#pragma once

#include <jansson.h>

/* A row of the command line's table of knobs. The name is NULL past the last. */
struct run_knob {
    const char *name, *value_name, *summary;
};
typedef struct run_knob run_knob_at(size_t index);

/* {analyses, knobs} */
json_t *run_choices_list(run_knob_at *knob_at);
/* {processes, more}: this user's, those with the most CPU time first. */
json_t *run_choices_processes(void);
