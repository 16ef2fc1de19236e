/* The reports, and what they share. A new report is a file, and a row in report.c. */
#pragma once

#include "profile/profile.h"
#include "report/table.h"

/* A report finds all its usage errors before it begins the table. */
typedef struct error *report_function(struct profile *profile, const struct report_request *request,
                                      struct table *table);
MUST_USE report_function summary_report, hotspots_report, top_down_report, callstacks_report,
    gprof_cc_report, source_report, assembly_report, calls_report, hw_events_report;
MUST_USE report_function survey_report, tripcounts_report, dependencies_report, suitability_report,
    roofline_report, roofs_report;
MUST_USE report_function data_objects_report, allocations_report, io_report;
MUST_USE report_function waits_report, blocked_report, openmp_report, timeline_report, tasks_report,
    frames_report, counters_report;
MUST_USE report_function mpi_functions_report, mpi_collectives_report, mpi_sizes_report,
    mpi_ranks_report, messages_report, mpi_waits_report, mpi_pending_report;

#define TITLE_SELF "CPU Time"
#define TITLE_TOTAL "Total Time"

/* Begins the table, and warns if nothing was selected. */
void report_begin(struct table *table, const struct profile *profile, uint64_t whole_ns);

/* Likewise, with what is 100% of each measure. */
void report_begin_measures(struct table *table, const struct profile *profile,
                           const uint64_t *wholes_ns);

void report_warn_if_partial(struct table *table, const struct profile *profile);

/* Warns that the result has no such `things`. Unless it is of `analysis`, the advice is that. */
void report_warn_of_none(struct table *table, const struct result *result, const char *things,
                         const char *analysis);
/* Warns with `reason`, or else that the analysis did not look for waits. */
void report_warn_of_no_waits(struct table *table, const struct result *result, const char *reason);

/* `usual` applies to text only: programs get all rows unless they ask for fewer. */
size_t report_limit(const struct report_request *request, size_t usual);

/* Says that the limit left out so many rows, unless that is 0. */
void report_note_more_rows(struct table *table, size_t count);

static inline struct row_place report_place_of(const struct result_site *site) {
    return (struct row_place){site->function, site->file, site->line};
}

/* "s", unless the count is 1. */
static inline const char *report_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
