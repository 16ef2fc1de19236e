/* What the form offers. */
#pragma once

#include "server/runs.h"

/* {analyses, knobs} */
json_t *run_choices_list(run_knob_at *knob_at);
/* {processes, more}: this user's, those with the most CPU time first. */
json_t *run_choices_processes(void);
