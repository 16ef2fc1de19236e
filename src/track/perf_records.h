/* Perf's records of tasks and mappings, as a ring and a perf.data both hold them. Each function
 * reads from the end of the record's header on. */
#pragma once

#include "base/cursor.h"
#include "track/perf_ring.h"
#include "track/tracker.h"
#include "unwind/unwinder.h"

#include <linux/perf_event.h>

struct task_id perf_records_read_task(struct cursor *in);

/* Of a fork or an exit. */
struct perf_kinship {
    struct task_id task, parent;
};
struct perf_kinship perf_records_read_kinship(struct cursor *in);

/* Of PERF_RECORD_MMAP or PERF_RECORD_MMAP2. The report points into the record. */
struct mapping_report perf_records_read_mapping(struct cursor *in, struct perf_event_header header);

/* The user registers and the stack of a sample, from `position` on. Returns the position after
 * them. */
uint64_t perf_records_read_snapshot(const struct perf_ring *ring, uint64_t position,
                                    struct buffer *scratch, struct snapshot *snapshot);
