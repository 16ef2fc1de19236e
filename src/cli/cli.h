/* The `sonde` command. */
#pragma once

#include "cli/actions.h"

/* `words` are the arguments after Sonde's own name, ended by NULL. Gives the exit status. */
int cli_run(char *const *words);
/* Likewise, with `run` in place of the action's own function. */
int cli_run_with(char *const *words, action_function *run);

/* Both do this first. Whoever runs an action without them must too, before any file is opened. */
void cli_occupy_closed_streams(void);
