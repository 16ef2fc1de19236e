/* A project directory as Advisor lays it out: PROJECT/e000/hs000, or PROJECT/rank.0/hs000 for the
 * one result of an MPI job. Each result takes over the findings of the one before, back to the last
 * survey, so the newest has all that the project knows. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define ADVISOR_SURVEY_PREFIX "hs"

/* An error if Intel's Advisor made the project. */
MUST_USE struct error *advisor_project_check(const char *project);
/* An error if a template would change the project's path, so that no report found its results. */
MUST_USE struct error *advisor_project_check_name(const char *project);

/* The template for this process's next result of a kind, such as "trc". */
const char *advisor_project_template(struct arena *arena, const char *project, const char *prefix);

/* The newest result whose name starts with `prefix`, which may be empty; or NULL. For a rank, that
 * is never the one that the other ranks of its job have just begun. */
const char *advisor_project_newest(struct arena *arena, const char *project, const char *prefix);
