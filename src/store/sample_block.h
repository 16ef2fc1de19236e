/* The samples of a result, in blocks of columns, so that a query decodes only what it uses. */
#pragma once

#include "store/result.h"

#define SAMPLE_BLOCK_CAPACITY 65536

/* Appends the samples as one or more blocks. */
MUST_USE struct error *sample_block_add(struct result *result, const struct sample *samples,
                                        size_t count);

/* Decodes one column into `values`, which has room for `block->count` of them, and checks the ids
 * in it. */
MUST_USE struct error *sample_block_read(const struct result *result,
                                         const struct result_block *block,
                                         enum sample_column column, uint32_t *values);
