/* What a job left undone when it ended: the calls in which ranks stood, and with a trace, the
 * messages and receives that found no partner. */
#pragma once

#include "profile/profile.h"
#include "trace/match.h"

enum mpi_pending_state {
    MPI_PENDING_IN_CALL,
    MPI_PENDING_NOT_RECEIVED,
    MPI_PENDING_NOTHING_CAME,
    MPI_PENDING_NOT_SENT,     /* it was received, and its sending is not in the trace */
    MPI_PENDING_PEER_MISSING, /* the other rank has no trace, so nothing is known to be wrong */
};

/* A call, or the messages that one line sent to, or expected from, one peer. */
struct mpi_pending_item {
    enum mpi_pending_state state;
    uint32_t rank, thread;
    uint32_t call;      /* an object of ROLE_MPI */
    uint32_t site;      /* the program's own line, or 0 */
    uint32_t peer, tag; /* each may be TRACE_ANY; so is the tag of messages that differ in it */
    uint64_t count, bytes;
    uint64_t since_ns, age_ns; /* of the first, and from then to the rank's end */
};

struct mpi_pending {
    VECTOR(struct mpi_pending_item) items; /* by state, then rank */
    size_t call_count;
};

/* Whether a rank was in a call at its end. It does not read the trace. */
bool mpi_pending_applies(const struct result *result);

/* With `reads_trace` it has the messages too. Release it even if this fails. */
MUST_USE struct error *mpi_pending_init(struct mpi_pending *pending, const struct profile *profile,
                                        bool reads_trace);
void mpi_pending_deinit(struct mpi_pending *pending);

/* Such as "In call". */
const char *mpi_pending_state_name(enum mpi_pending_state state);
