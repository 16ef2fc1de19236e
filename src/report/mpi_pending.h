/* The calls in which ranks stood when a job ended, in words. */
#pragma once

#include "analysis/mpi_pending.h"
#include "report/sheet.h"

/* Adds a heading and the first few calls, or nothing if no rank stood in one. For the summary, make
 * `pending` without the trace. */
void mpi_pending_describe(struct sheet *sheet, const struct result *result,
                          const struct mpi_pending *pending);
