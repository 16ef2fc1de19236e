/* Which of a perf.data's events is imported, and what time its samples stand for. */
#pragma once

#include "import/perf_header.h"

/* By the options' name for it; or else the first that measures time; or else the first. */
MUST_USE struct error *perf_choice_make(const struct import *import,
                                        const struct perf_header *header, size_t *index);
/* On a hybrid CPU, each kind of core has an event of its own for the same thing. */
bool perf_choice_covers(const struct perf_header *header, size_t chosen, size_t index);

/* At least 1. `period` is 0 if the sample has none. */
uint64_t perf_choice_weigh_ns(const struct import *import, const struct perf_event *event,
                              uint64_t period);
/* Notes what the times mean unless they were measured, and which events were left out. */
void perf_choice_explain(struct import *import, const struct perf_header *header, size_t chosen);
