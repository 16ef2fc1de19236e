/* Which events a run counts and samples: the user's, and those of its analysis that work here. */
#pragma once

#include "base/vector.h"
#include "collect/event.h"

#define EVENT_CONFIG_LIMIT 24

/* A zeroed plan has no events. */
struct event_plan {
    struct pmus pmus;
    VECTOR(struct event) events; /* all are counted, but the one with addresses */
    char *why_no_hardware;       /* NULL if cycles are counted, or were not wanted */
};

void event_plan_deinit(struct event_plan *plan);

/* `config` is EVENT[:sa=N],... or NULL, and `sources` a set of enum source. Only the user's events
 * can make it fail. Release the plan even then. */
MUST_USE struct error *event_plan_init(struct event_plan *plan, const char *config,
                                       unsigned sources);
bool event_plan_samples(const struct event_plan *plan);

/* One EVENT[:u|:k][:sa=N], untried. */
MUST_USE struct error *event_plan_parse(const struct pmus *pmus, const char *text,
                                        struct event *event);
