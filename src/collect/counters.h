/* A program's counters. Each is stored as a summary of its updates in every chunk. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "store/journal_writer.h"

/* A zeroed one has none. */
struct counters {
    struct map ids; /* by process and name */
    VECTOR(struct journal_counter) states;
    VECTOR(double) values; /* the present ones, which go on changing during a pause */
};

void counters_deinit(struct counters *counters);

/* Sets the counter, or with `adds` changes it by `value`. The name must outlive the counters. */
void counters_update(struct counters *counters, uint64_t key, const char *name, bool adds,
                     double value, bool recorded);
void counters_store(struct counters *counters, struct journal_writer *journal, uint64_t elapsed_ns);
