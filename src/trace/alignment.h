/* Aligns the clocks of a job's hosts, so that no message is received before it is sent. */
#pragma once

#include "store/journal_parts.h"
#include "store/result.h"

struct alignment {
    bool is_needed;            /* the hosts' times of day contradict the trace */
    uint64_t offset_ns;        /* the widest between two hosts, at the start */
    double drift_ppm;          /* likewise, over the whole run */
    uint64_t contradiction_ns; /* the most by which an effect still comes before its cause */
    uint32_t loose_hosts;      /* whose clocks are bounded from one side at most */
};

/* `result` was read by the maps of `parts`, as journal_parts_init made them. If that is needed, the
 * maps are replaced, and the journals have to be read again. */
MUST_USE struct error *alignment_find(struct alignment *alignment, const struct result *result,
                                      struct journal_parts *parts);

/* Adds the facts, and a note if the alignment is in doubt. */
void alignment_record(const struct alignment *alignment, struct result *result);
