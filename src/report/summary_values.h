/* The values of the summary for programs. */
#pragma once

#include "analysis/snapshot.h"
#include "base/clock.h"
#include "base/text.h"

#include <jansson.h>

static inline json_t *string(const char *text) {
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_append_printable(&printable, text);
    return json_string(buffer_text(&printable));
}

static inline json_t *seconds(uint64_t time_ns) {
    return json_real((double)time_ns / NS_PER_S);
}

static inline json_t *count(uint64_t number) {
    return json_integer((json_int_t)MIN(number, INT64_MAX));
}

/* Adds the members on waits, concurrency and OpenMP that the result has data for. Lists have at
 * most `limit` entries, but for that of the blocked threads. */
void summary_describe_threads(json_t *object, const struct overview *overview, size_t limit);
/* Likewise the member on MPI, where the standing calls have no limit. */
void summary_describe_mpi(json_t *summary, const struct overview *overview, size_t limit);
/* Likewise the member on counted events. */
void summary_describe_events(json_t *summary, const struct result *result);
/* Likewise the member on data objects. */
void summary_describe_data_objects(json_t *summary, const struct overview *overview, size_t limit);
/* Likewise the member on allocations. */
void summary_describe_allocations(json_t *summary, const struct overview *overview, size_t limit);
/* Likewise the member on loops, for a survey. */
void summary_describe_survey(json_t *summary, const struct overview *overview, size_t limit);
/* Likewise those on trip counts and threading. */
void summary_describe_loops(json_t *summary, const struct overview *overview, size_t limit);
/* Likewise the member on input and output. */
void summary_describe_io(json_t *summary, const struct overview *overview, size_t limit);
/* Likewise the member `snapshot`, unless the page is NULL. */
void summary_describe_snapshot(json_t *summary, const struct snapshot_page *page);
