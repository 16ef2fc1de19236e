/* The samples of a result, in blocks of columns, so that a query decodes only what it uses. */
#pragma once

#include "store/result.h"

#define SAMPLE_BLOCK_CAPACITY 65536

/* Appends the rows as one or more blocks. */
MUST_USE struct error *sample_block_add(struct result *result, enum series series,
                                        const struct sample *samples, size_t count);
bool sample_block_has_series(const struct result *result, enum series series);

/* Likewise into `run_blocks`, for samples that came from sample_from_run. */
MUST_USE struct error *sample_block_add_runs(struct result *result, const struct sample *runs,
                                             size_t count);

static inline struct sample sample_from_run(const struct task_run *run) {
    uint64_t duration_ns = MIN(run->duration_ns, (UINT64_C(1) << 48) - 1);
    return (struct sample){run->begin_ns,
                           (uint32_t)duration_ns,
                           run->thread,
                           0,
                           (uint32_t)(duration_ns >> 32),
                           run->task,
                           run->frame};
}

/* Every value that is read from this column is below the limit. */
size_t sample_column_limit(const struct result *result, enum sample_column column);

/* Decodes one column into `values`, which has room for `block->count` of them, and checks the ids
 * in it. */
MUST_USE struct error *sample_block_read(const struct result *result,
                                         const struct result_block *block,
                                         enum sample_column column, uint32_t *values);
