/* The events that differ from one CPU to the next. */
#pragma once

#include "base/vector.h"
#include "collect/event.h"

typedef VECTOR(struct event) event_vector;

/* Appends those behind analysis/top_down_level.h, under the names that its formulas use. */
void event_tables_list_pipeline(const struct pmus *pmus, event_vector *events);
/* An event whose samples have data addresses: Intel's loads by PEBS, or AMD's IBS. */
bool event_tables_find_addresses(const struct pmus *pmus, struct event *event);
