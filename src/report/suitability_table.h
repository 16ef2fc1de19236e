/* What the report on threading and the summary share. */
#pragma once

#include "analysis/suitability.h"
#include "report/sheet.h"
#include "report/table.h"

/* Begins a narrow table for people, and adds the first `shown` of `loops`. */
void suitability_text_add_rows(struct survey *survey, const struct suitability *suitability,
                               struct table *table, const u32_vector *loops, size_t shown);
