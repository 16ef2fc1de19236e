/* The reports, and what they share. A new report is a file, and a row in report.c. */
#pragma once

#include "profile/profile.h"
#include "report/table.h"

/* A report finds all its usage errors before it begins the table. */
typedef struct error *report_function(struct profile *profile, const struct report_request *request,
                                      struct table *table);
MUST_USE report_function summary_report, hotspots_report, top_down_report, callstacks_report,
    gprof_cc_report, source_report, assembly_report, tasks_report, frames_report, counters_report,
    openmp_report, timeline_report, io_report, waits_report, blocked_report;

MUST_USE report_function mpi_functions_report, mpi_collectives_report, mpi_sizes_report,
    mpi_ranks_report, messages_report;
MUST_USE report_function hw_events_report;
MUST_USE report_function allocations_report;
MUST_USE report_function mpi_waits_report, mpi_pending_report;
MUST_USE report_function data_objects_report;
MUST_USE report_function dependencies_report;
MUST_USE report_function suitability_report;
MUST_USE report_function roofline_report, roofs_report;
MUST_USE report_function calls_report, survey_report, tripcounts_report;

#define TITLE_SELF "CPU Time"
#define TITLE_TOTAL "Total Time"

/* Begins the table, and warns if nothing was selected. */
void report_begin(struct table *table, const struct profile *profile, uint64_t whole_ns);

/* Likewise, with what is 100% of each measure. */
void report_begin_measures(struct table *table, const struct profile *profile,
                           const uint64_t *wholes_ns);

void report_warn_if_partial(struct table *table, const struct profile *profile);

/* Warns with `reason`, or else that the analysis did not look for waits. */
void report_warn_of_no_waits(struct table *table, const struct result *result, const char *reason);

/* `usual` applies to text only: programs get all rows unless they ask for fewer. */
size_t report_limit(const struct report_request *request, size_t usual);

/* "s", unless the count is 1. */
static inline const char *report_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
