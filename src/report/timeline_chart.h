/* Draws a timeline as text: a line for each thread, over a time axis and a legend. */
#pragma once

#include "profile/profile.h"
#include "report/table.h"

MUST_USE struct error *timeline_chart_write(const struct profile *profile,
                                            const u32_vector *threads, struct table *table);
