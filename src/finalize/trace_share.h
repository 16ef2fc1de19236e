/* Under `mpirun sonde finalize`, the ranks encode the traces of different parts at once. A share is
 * a file with the finished blocks of one part, which rank 0 copies in place of decoding that trace.
 *
 * The ids in a block follow from all earlier parts, which its maker has read too, without their
 * traces. So the result is the same with any shares or none. */
#pragma once

#include "store/journal_parts.h"
#include "store/result.h"

#include <stdio.h>

/* All that a part's blocks depend on. Take it before the part is read. */
uint64_t trace_share_stamp(const struct result *result, const struct journal_part *part,
                           uint64_t journal_size);

/* Writes the blocks from `first_block` on. False if no rank collects shares any more. */
bool trace_share_write(const struct result *result, uint64_t stamp, size_t first_block);

/* NULL if there is no such share yet. */
FILE *trace_share_open(const struct result *result, uint64_t stamp);
/* After the part is read: adds the blocks, counts their events, and closes the file. */
MUST_USE struct error *trace_share_take(FILE *share, struct result *result, uint64_t *event_count);
