/* What each action does. See `run` in struct action. */
#pragma once

#include "cli/invocation.h"

typedef struct error *action_function(const struct invocation *invocation, int *exit_status);

action_function action_collect;
action_function action_report;
action_function action_import;
action_function action_export;
action_function action_gprof;
action_function action_finalize;
action_function action_command;
action_function action_serve;
action_function action_doctor;
action_function action_env;
action_function action_help;
action_function action_version;
