/* The summary in VTune's layout, which scripts read with regular expressions. */
#pragma once

#include "report/report.h"

/* As CSV, or with a `delimiter` of NULL as text. Doubts about the data go to standard error. */
MUST_USE struct error *vtune_summary_write(const struct result *result,
                                           const struct report_request *request,
                                           const char *delimiter, FILE *out);
