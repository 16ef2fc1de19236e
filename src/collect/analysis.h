/* The analyses: each is a row that switches sources on. */
#pragma once

#include "base/macros.h"

/* What is recorded beside samples and annotations. collect/observers.c starts each. */
enum source {
    SOURCE_WAITS = 1 << 0,
    SOURCE_OPENMP = 1 << 1,
    SOURCE_STATES = 1 << 2,
    SOURCE_MPI = 1 << 3,       /* totals */
    SOURCE_MPI_TRACE = 1 << 4, /* and every call; needs SOURCE_MPI */
    SOURCE_CALLS = 1 << 5,
    SOURCE_HEAP = 1 << 6,        /* the live blocks from some size up: collect/heap_blocks.h */
    SOURCE_ALLOCATIONS = 1 << 7, /* all bytes by stack; needs SOURCE_HEAP */
    SOURCE_FOOTPRINT = 1 << 8,
    SOURCE_ACCESSES = 1 << 9,   /* the data object of each sample; heap blocks need SOURCE_HEAP */
    SOURCE_ADDRESSES = 1 << 10, /* accesses sampled by the PMU: collect/event_source.h */
    SOURCE_COUNTS = 1 << 11,    /* the totals of events behind analysis/event_metrics.h */
    SOURCE_EVENT_SAMPLES = 1 << 12, /* and samples of the chief ones; needs SOURCE_COUNTS */
    SOURCE_CYCLES = 1 << 13,        /* cycles pace the samples of time, where they can */
    SOURCE_IO = 1 << 14,
    SOURCE_POLLS = 1 << 15, /* coarse sums of where threads wait */
    SOURCE_LOOPS = 1 << 16, /* counting copies of hot functions; needs a loop_host */
};

/* What is measured when the program runs again after a survey. */
enum second_run {
    SECOND_RUN_NONE,
    SECOND_RUN_COUNTS,
    SECOND_RUN_ROOFLINE,
    SECOND_RUN_DEPENDENCES,
};

struct analysis {
    const char *name;
    const char *suffix; /* of the result directory */
    const char *question;
    uint64_t default_interval_ns;
    unsigned sources; /* a set of enum source */
    enum second_run second_run;
    bool needs_decoder; /* it reads or patches machine code, which Sonde does only for x86 */
};

extern const struct analysis analyses[];
extern const size_t analysis_count;

/* NULL if there is none of that name. */
const struct analysis *analysis_find(const char *name);
