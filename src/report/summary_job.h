/* The summary's facts about a job's ranks and hosts. */
#pragma once

#include "report/sheet.h"
#include "store/result.h"

#include <jansson.h>

/* Adds nothing outside a job. */
void summary_add_job_facts(struct sheet *sheet, const struct result *result);
void summary_describe_job(json_t *object, const struct result *result);
