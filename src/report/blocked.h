/* The threads that were still waiting when the run ended, in words. */
#pragma once

#include "analysis/deadlock.h"
#include "report/sheet.h"
#include "report/table.h"

/* Spells out each deadlock, and the first few other threads that are not merely idle. */
void blocked_describe(struct sheet *sheet, const struct deadlocks *deadlocks);

/* People get the same below the table, and programs a warning if there is a deadlock. */
void blocked_append(struct table *table, const struct deadlocks *deadlocks);
