/* The commands advisor and advisor-gui. */
#pragma once

#include "compat/translation.h"

int advisor_run(const struct compat_command *command, char *const *words);
int advisor_gui_run(const struct compat_command *command, char *const *words);

/* The actions, once the options are read. `name` is the action's value, as typed. */
MUST_USE struct error *advisor_collect(struct translation *translation, const char *project,
                                       const char *name, int *exit_status);
MUST_USE struct error *advisor_report(struct translation *translation, const char *project,
                                      const char *name, int *exit_status);
MUST_USE struct error *advisor_command(struct translation *translation, const char *project,
                                       const char *name, int *exit_status);
