/* What went wrong with a job's ranks: one note for each kind of trouble, however many have it. */
#pragma once

#include "store/journal_reader.h"
#include "store/result.h"

enum part_trouble {
    TROUBLE_UNREADABLE,
    TROUBLE_DAMAGED,
    TROUBLE_RUNNING,
    TROUBLE_CUT_SHORT,
    TROUBLE_COUNT,
};

/* A zeroed one knows of no trouble. */
struct job_notes {
    u32_vector parts[TROUBLE_COUNT]; /* by their numbers */
};

void job_notes_deinit(struct job_notes *notes);

/* After a part is read. `ended`: it has its end record. */
void job_notes_take_part(struct job_notes *notes, uint32_t number,
                         const struct journal_status *status, bool ended);
/* After the last. It also names the ranks that are missing, failed or were not sampled.
 * `has_launcher`: each part is a rank's own. */
void job_notes_write(struct job_notes *notes, struct result *result, bool has_launcher);
