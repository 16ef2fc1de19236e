/* What the survey report and the summary share: words for loops, and their table for people. */
#pragma once

#include "analysis/survey.h"
#include "report/findings.h"
#include "report/sheet.h"
#include "report/table.h"

#define SURVEY_TITLE_SELF "Self Time"

/* These last like the survey. Lists are joined by "; ", and may be empty. */
const char *survey_loop_type(const struct survey *survey, uint32_t loop);
const char *survey_version_type(struct survey *survey, uint32_t version);
const char *survey_element_types(struct survey *survey, uint32_t version);
const char *survey_transformations(struct survey *survey, uint32_t version);
const char *survey_costly_traits(struct survey *survey, uint32_t version);
/* Such as "Multiply.c:69". */
const char *survey_source_location(struct survey *survey, uint32_t loop);
/* The reason, marked if it is inferred. */
const char *survey_why(struct survey *survey, const struct survey_reason *reason);

/* Whether the loop's row has its versions beneath it. */
bool survey_shows_versions(const struct survey *survey, uint32_t loop);

/* Adds the columns for people, and then, to a table that was begun, the first `shown` of `loops`.
 * Without findings, the table is brief and has no versions. */
void survey_text_add_columns(struct table *table, const struct findings *findings);
void survey_text_add_rows(struct survey *survey, struct findings *findings, struct table *table,
                          const u32_vector *loops, size_t shown);
/* The parts of the CPU time, a line for each. */
void survey_text_add_times(const struct survey *survey, struct sheet *sheet);
/* Reasons and remedies for the hottest scalar loops. */
void survey_text_add_reasons(struct survey *survey, struct sheet *sheet);
