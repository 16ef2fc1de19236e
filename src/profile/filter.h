/* Filters. A sample passes if, for each key, it has one of the values given with = (if any are) and
 * none of those given with !=. A key of frames judges the frame that was running; in a wait,
 * it judges the program's own innermost frame too. */
#pragma once

#include "profile/key.h"

/* Not a key to group by: it judges a sample by all the functions on its stack. */
#define FILTER_WITHIN "within"
/* Likewise by all its loops. */
#define FILTER_WITHIN_LOOP "within-loop"

/* Checks the filters' form and keys, which needs no result. */
MUST_USE struct error *filter_check(const struct selection *selection);

/* Whether any filter judges by this key; or with `whole_stack`, by that of every frame, as
 * FILTER_WITHIN does. */
bool filter_uses(const struct selection *selection, enum key_id key, bool whole_stack);

/* Fills `profile->passes`. */
MUST_USE struct error *filter_apply(struct profile *profile);
