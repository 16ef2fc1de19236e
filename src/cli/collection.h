/* What all ways of collecting share. */
#pragma once

#include "cli/invocation.h"

/* All but the directory and the place in a job. */
struct collect_options collection_options(const struct invocation *invocation);

/* To standard error. */
MUST_USE struct error *collection_print_summary(const struct result *result);

/* Once the program has run, Sonde's troubles no longer change the exit status. These print and
 * release an error, and accept NULL. */
void collection_mention(struct error *error);
void collection_mention_unsaved(struct error *error, const char *directory);
