/* `sonde report` with two results. A report can be compared once its columns declare how they
 * match, and its row in report.c has REPORT_COMPARES. */
#pragma once

#include "report/report.h"

/* As their namesakes in report.h. */
MUST_USE struct error *compare_check(const struct report_request *request);
MUST_USE struct error *compare_run(const struct result *const results[2],
                                   const struct report_request *request, FILE *out);
MUST_USE struct error *compare_fill(const struct result *const results[2],
                                    const struct report_request *request, struct table *table);

/* Fails, and says what grew, if the sum of the report's leading amount grew by more than `percent`
 * and by more than sampling can explain. */
MUST_USE struct error *compare_judge(const struct result *const results[2],
                                     const struct report_request *request, double percent);
