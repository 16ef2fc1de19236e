/* Writes what a run with copies has measured into its result. */
#pragma once

#include "cli/loop_round.h"

/* After the run: writes this rank's file. */
MUST_USE struct error *loop_findings_record(struct loop_round *round,
                                            const struct collect_options *options, int exit_status);

/* After all ranks have: measures the machine, and gives the whole result, sealed and unsaved. */
MUST_USE struct error *loop_findings_conclude(struct loop_round *round, const char *directory,
                                              struct result **result);
