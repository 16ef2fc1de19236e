/* The commands that stand in for Intel's tools for MPI, as rows of compat.c's table. */
#pragma once

#include "compat/compat.h"

int aps_run(const struct compat_command *command, char *const *words);
int aps_report_run(const struct compat_command *command, char *const *words);
int trace_analyzer_run(const struct compat_command *command, char *const *words);
/* Its words come from libVT.so, as wire/hand_over.h says. */
int trace_collector_run(const struct compat_command *command, char *const *words);
