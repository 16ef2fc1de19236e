/* Why ranks waited in MPI, from the trace. A call has at most one wait, which lies within it, and
 * is put down to the rank that came last. */
#pragma once

#include "profile/profile.h"
#include "trace/match.h"

enum mpi_pattern {
    MPI_PATTERN_LATE_SENDER,
    MPI_PATTERN_LATE_RECEIVER,
    MPI_PATTERN_BARRIER,
    MPI_PATTERN_ALL_TO_ALL,
    MPI_PATTERN_LATE_BROADCAST,
    MPI_PATTERN_EARLY_REDUCE,
    MPI_PATTERN_COUNT,
};

/* Such as "Late Sender". */
const char *mpi_pattern_name(enum mpi_pattern pattern);

/* The waits of one pattern, by one rank at one line, for one other rank. */
struct mpi_wait_group {
    uint64_t count, wait_ns;
    enum mpi_pattern pattern;
    uint32_t rank, culprit_rank;
    uint32_t site; /* the program's own line that made the call, or 0 */
    uint32_t call; /* an object of ROLE_MPI */
    /* The function that had most of the culprit's samples meanwhile, or 0 if it had none. It is the
     * program's own, or the one of MPI in which the culprit was held up itself. */
    uint32_t culprit_function;
    uint64_t culprit_function_ns; /* the part of the wait that was in it */
};

struct mpi_waits {
    VECTOR(struct mpi_wait_group) groups; /* by falling wait time */
    uint64_t wait_ns, pattern_ns[MPI_PATTERN_COUNT];
    struct trace_match_counts counts;
};

/* Whether the result has a trace. */
bool mpi_waits_apply(const struct result *result);

/* Reads the whole trace, at several million events a second. Filters judge the call that waited,
 * and the time filter cuts waits to size. Release the waits even if this fails. */
MUST_USE struct error *mpi_waits_init(struct mpi_waits *waits, const struct profile *profile);
void mpi_waits_deinit(struct mpi_waits *waits);
