/* The vendors' names of events, from libpfm4. It is loaded at the first call, since few runs need
 * it and its tables are slow to relocate. */
#pragma once

#include "collect/pmu.h"

#define EVENT_LIBRARY "libpfm.so.4"

bool event_library_exists(void);
/* Of an event of the cores, such as "MEM_LOAD_RETIRED:L3_MISS". */
struct event_code event_library_encode(const char *name);

/* Visits this CPU's events, once for each unit mask. The texts last only for the call. */
typedef void event_visitor(void *context, const char *name, const char *description);
void event_library_list(event_visitor *visit, void *context);
