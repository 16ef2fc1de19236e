/* Which of a survey's loops are to be measured, and which functions that takes copies of. */
#pragma once

#include "analysis/survey.h"

struct loop_choice {
    u32_vector loops;     /* source loops, by rising id */
    u32_vector named;     /* those of them that the user asked for */
    u32_vector functions; /* of the code map */
    u32_vector watched;   /* machine loops */
};

/* `list` is as --loops has it, or NULL for the loops that hold 95% of the time in loops. A loop
 * brings its inner loops along. One that is watched also brings its callees, and unless it was
 * named, the loops around it. `is_refused` marks the functions that are known to be uncountable,
 * for which other loops then make up. Release the choice even if this fails. */
MUST_USE struct error *loop_choice_init(struct loop_choice *choice, const struct survey *survey,
                                        const char *list, bool watches, const bool *is_refused);
void loop_choice_deinit(struct loop_choice *choice);

/* Watches those of the chosen loops that have no other within them. */
void loop_choice_watch_innermost(struct loop_choice *choice, const struct source_loops *source);

/* False for the loops of OpenMP's and MPI's libraries, in which threads mostly wait. They are no
 * part of the time in loops, and are measured only if they are named. */
bool loop_choice_considers(const struct source_loops *source, uint32_t loop);

/* What can be told of a list without a survey. */
MUST_USE struct error *loop_choice_check(const char *list);
