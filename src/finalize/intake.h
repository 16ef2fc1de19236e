/* Copies the records of a journal into a result as they are read. Ids stay as the reader gives
 * them. Samples pass through one block at a time, and locations wait to be named. */
#pragma once

#include "finalize/code_names.h"
#include "finalize/job.h"
#include "finalize/namer.h"
#include "finalize/object_names.h"
#include "finalize/trace_intake.h"
#include "store/journal_reader.h"

struct intake {
    struct result *result;
    struct namer *namer;
    struct job job;
    struct trace_intake trace;
    u64_vector frames;           /* by location; the result has rows only for the named ones */
    u64_vector stack_ns;         /* by stack: the weight of its samples */
    VECTOR(bool) stack_is_whole; /* by stack */
    struct map process_ids;      /* the journal's -> the result's */
    struct code_names code_names;
    struct interner task_names;
    u32_vector namesakes; /* by name, less one: its first task */
    uint64_t task_runs, frame_runs;
    uint32_t last_frame;
    VECTOR(struct object_clues) object_clues; /* by object, less one */
    sample_vector series[SERIES_COUNT], runs; /* not yet in a block */
    struct error *error;                      /* the first failure to store a block */
};

/* The namer must outlive the intake, which must not move while its visitor is in use. */
struct journal_visitor intake_init(struct intake *intake, struct namer *namer);
void intake_deinit(struct intake *intake);

/* Records must come between these two. */
void intake_begin_part(struct intake *intake, const struct journal_part *part);
void intake_end_part(struct intake *intake, bool is_whole);

/* Names the next location, or returns false if none is waiting. */
bool intake_name_location(struct intake *intake);
/* Adds the unattributed time, the last block and the totals. Nothing may be read after it. */
MUST_USE struct error *intake_close(struct intake *intake);
