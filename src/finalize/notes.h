/* What a result tells its reader about the things that finalizing could not see. */
#pragma once

#include "finalize/heat.h"
#include "finalize/namer.h"
#include "store/journal_reader.h"

/* `ended` tells whether the journal had its end record. */
void notes_on_journal(struct result *result, const struct journal_status *status, bool ended);
/* Speaks only of the few modules that matter most. */
void notes_on_modules(const struct namer *namer, const struct heat_map *heat);
