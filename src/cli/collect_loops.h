/* `sonde collect` for the analyses that run a program again after its survey. */
#pragma once

#include "cli/invocation.h"

MUST_USE struct error *collect_loops(const struct invocation *invocation, const char *template,
                                     struct launcher_place place, int *exit_status);
