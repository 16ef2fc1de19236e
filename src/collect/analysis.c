#include "collect/analysis.h"

#include "base/clock.h"

#include <string.h>

#define SNAPSHOT_SOURCES (SOURCE_POLLS | SOURCE_MPI | SOURCE_COUNTS | SOURCE_FOOTPRINT | SOURCE_IO)

const struct analysis analyses[] = {
    {"hotspots", "hs", "Where does CPU time go?", NS_PER_MS},
    {"threading", "tr", "Who waits, on what, and for whom? Also OpenMP regions", NS_PER_MS,
     SOURCE_WAITS | SOURCE_OPENMP | SOURCE_STATES | SOURCE_MPI},
    {"trace", "mt", "Every MPI call and message, in time", NS_PER_MS,
     SOURCE_MPI | SOURCE_MPI_TRACE},
    {"advanced-hotspots", "ah", "Hotspots, sampled on the CPU's cycles where it counts them",
     NS_PER_MS, SOURCE_CYCLES},
    {"uarch-exploration", "ue", "How well does the code use the core: IPC, misses and stalls?",
     NS_PER_MS, SOURCE_COUNTS | SOURCE_EVENT_SAMPLES},
    {"survey", "sv", "Which loops are hot, are they vectorized, and why not?", NS_PER_MS,
     .needs_decoder = true},
    {"tripcounts", "tc", "How often does each hot loop run, and how much does it do?", NS_PER_MS,
     .second_run = SECOND_RUN_COUNTS, .needs_decoder = true},
    {"roofline", "rl", "How far is each hot loop from this machine's limit?", NS_PER_MS,
     .second_run = SECOND_RUN_ROOFLINE, .needs_decoder = true},
    {"dependencies", "dp", "May a loop's iterations run in parallel, and for what gain?", NS_PER_MS,
     .second_run = SECOND_RUN_DEPENDENCES, .needs_decoder = true},
    {"memory-access", "macc", "Which data is slow to reach?", NS_PER_MS,
     SOURCE_ACCESSES | SOURCE_HEAP | SOURCE_ADDRESSES, .needs_decoder = true},
    {"calls", "cc", "How often is each function called, and by whom?", NS_PER_MS, SOURCE_CALLS,
     .needs_decoder = true},
    {"memory-consumption", "mc",
     "Who allocates, what is live at the peak, and what is never freed?", NS_PER_MS,
     SOURCE_HEAP | SOURCE_ALLOCATIONS | SOURCE_FOOTPRINT},
    {"io", "io", "Which files cost time?", NS_PER_MS, SOURCE_IO},
    {"performance-snapshot", "ps", "One page: what limits this job, and what to run next",
     10 * NS_PER_MS, SNAPSHOT_SOURCES},
    {"hpc-performance", "hpc", "That page in more detail, with the hot loops", NS_PER_MS,
     SNAPSHOT_SOURCES},
};
const size_t analysis_count = COUNT_OF(analyses);

const struct analysis *analysis_find(const char *name) {
    for (size_t i = 0; i < analysis_count; i++)
        if (strcmp(analyses[i].name, name) == 0)
            return &analyses[i];
    return NULL;
}
