/* What the reports roofline and roofs share. */
#pragma once

#include "report/table.h"

#define GIGA 1e9

/* Rounded to so many significant digits. Blank unless it is positive. */
union cell roof_table_figure(double value, int digits);

/* Warns if the result has no roofs, or some that other work disturbed. */
void roof_table_warn(struct table *table, const struct result *result);
