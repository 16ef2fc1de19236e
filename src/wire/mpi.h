/* What MPI's wrappers tell the collector.
 *
 * Totals are summed in a table that each thread shares with STREAM_MPI_TABLE. Its rows only grow.
 * A record binds a row to what it counts from then on, so a table of fixed size serves any number
 * of call sites and peers. Durations are in the stream's stamps.
 *
 * A trace is a record for each event, stamped with the end of its call. STREAM_MPI_AGAIN is short
 * for an event that equals the last one of its slot, stack and all. Its operand is the duration. */
#pragma once

#include "wire/mpi_functions.h"
#include "wire/stream.h"

/* The rows of calls are indexed by the slot of their site, and the others by a hash. */
#define MPI_HASHED_ROWS 256
#define MPI_FIRST_SIZE_ROW STREAM_SLOT_LIMIT
#define MPI_FIRST_PEER_ROW (MPI_FIRST_SIZE_ROW + MPI_HASHED_ROWS)
#define MPI_ROW_COUNT (MPI_FIRST_PEER_ROW + MPI_HASHED_ROWS)

#define MPI_NO_RANK UINT32_MAX

struct mpi_sums {
    uint64_t count, duration, bytes;
};

/* What a row counts. It is never 0. */
static inline uint32_t mpi_key(uint32_t function, uint32_t size_class) {
    return (function + 1) << 8 | size_class;
}
static inline uint32_t mpi_key_function(uint32_t key) {
    return (key >> 8) - 1;
}
static inline uint32_t mpi_key_size_class(uint32_t key) {
    return key & 0xff;
}

struct mpi_row {
    uint32_t key;     /* of a peer: its world rank plus one */
    uint32_t binding; /* grows before the sums count for a new key */
    struct mpi_sums sums;
};

struct mpi_table {
    /* The call that the thread is in, or was in last. */
    struct mpi_current {
        uint64_t begin_stamp; /* written last; 0 from before the call is added to its row */
        uint32_t row, peer, tag;
        /* Polls that have found nothing and followed each other closely, or 0. */
        uint64_t polls_begin_stamp, polls_end_stamp;
    } current;
    struct mpi_row rows[MPI_ROW_COUNT];
};

/* The first field of a STREAM_MPI_RECORD. Each is a whole number of words. */
enum mpi_record_type {
    MPI_RECORD_WORLD,
    MPI_RECORD_BINDING,
    MPI_RECORD_MEMBERS,
    MPI_RECORD_COMMUNICATOR,
    MPI_RECORD_EVENT,
    MPI_RECORD_TROUBLE,
};

struct mpi_world_record {
    uint32_t type, rank, size, unused;
};

/* For a row of calls, the record's slot has the stack. */
struct mpi_binding_record {
    uint32_t type, row;
    struct mpi_row from_now; /* with the sums so far */
};

/* Some of the members of the thread's next communicator, as runs of world ranks. */
#define MPI_RUN_LIMIT 30
struct mpi_members_record {
    uint32_t type;
    uint16_t count, starts_remote_group;
    struct {
        uint32_t first, last;
    } runs[MPI_RUN_LIMIT];
};

struct mpi_communicator_record {
    uint32_t type;
    uint32_t number; /* in this process, from 1 */
    uint64_t id;     /* among its members */
};

/* These kinds and the fields below are those of store/trace.h, which describes them. */
#define MPI_EVENT_KINDS(K)                                                                         \
    K(CALL)                                                                                        \
    K(SEND)                                                                                        \
    K(POST_RECEIVE)                                                                                \
    K(RECEIVE)                                                                                     \
    K(COMPLETE)                                                                                    \
    K(CANCELLED)                                                                                   \
    K(PUT) K(GET) K(BARRIER) K(ALL_TO_ALL) K(ONE_TO_ALL) K(ALL_TO_ONE) K(OTHER_COLLECTIVE)
#define MPI_EVENT_KIND(name) EVENT_##name,
enum mpi_event_kind {
    MPI_EVENT_KINDS(MPI_EVENT_KIND)
};

struct mpi_event {
    uint64_t bytes;
    uint32_t communicator, peer, tag;
    uint16_t function;
    uint8_t kind;
    uint8_t continues : 1, follows_gap : 1;
};

struct mpi_event_record {
    uint32_t type, request;
    uint64_t duration;
    struct mpi_event event;
};

enum mpi_trouble {
    MPI_UNKNOWN_ABI,
    MPI_MISSING_FUNCTION,
    MPI_OUT_OF_MEMORY,
};

struct mpi_trouble_record {
    uint32_t type;
    uint16_t trouble, function;
};
