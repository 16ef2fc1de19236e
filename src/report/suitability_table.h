/* What the report on threading and the summary share. */
#pragma once

#include "analysis/suitability.h"
#include "report/sheet.h"
#include "report/table.h"

/* Such as "matvec at Multiply.c:69". It lasts like the survey. */
const char *suitability_text_name(struct survey *survey, uint32_t loop);

/* Begins a narrow table for people, and adds the first `shown` of `loops`. */
void suitability_text_add_rows(struct survey *survey, const struct suitability *suitability,
                               struct table *table, const u32_vector *loops, size_t shown);
