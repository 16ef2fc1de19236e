/* The summary is no single table: people get a page, and programs get one object. */
#pragma once

#include "analysis/advice.h"
#include "analysis/quality.h"
#include "analysis/snapshot.h"
#include "report/sheet.h"
#include "report/table.h"

struct summary {
    const struct profile *profile;
    struct overview overview;
    struct quality quality;
    struct advice advice; /* empty for a part of the run, which its rules do not hold for */
    struct snapshot_page *snapshot; /* NULL for another analysis, or a part of the run */
    size_t limit;                   /* of each list */
    size_t hotspot_count;           /* to show */
};

/* "pause", "resume" or "mark". */
const char *summary_mark_kind(const struct result_mark *mark);

void summary_write_text(const struct summary *summary, struct table *table);
void summary_write_json(const struct summary *summary, FILE *out);
/* The JSON object, with a row for each value. */
void summary_write_rows(const struct summary *summary, struct table *table);

/* Parts of the text. */
struct table summary_table(const struct report_style *style, FILE *out);
void summary_add_wait_facts(struct sheet *sheet, const struct overview *overview);
void summary_write_snapshot(const struct summary *summary, struct sheet *sheet);
void summary_write_threads(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_events(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_data_objects(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_allocations(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_mpi(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_io(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_loops(const struct summary *summary, struct sheet *sheet, FILE *out);
void summary_write_survey(const struct summary *summary, struct sheet *sheet, FILE *out);
