/* The table of loops as Advisor prints it, made from Sonde's survey and roofline reports. */
#pragma once

#include "report/report.h"

/* The request's format is text or CSV. After Advisor's columns come those of what else was
 * collected, and with `has_all_columns` the rest of Sonde's. */
MUST_USE struct error *advisor_table_write(const struct result *result,
                                           const struct report_request *request,
                                           bool has_all_columns, FILE *out);
