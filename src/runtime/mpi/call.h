/* One call on its way through its wrapper.
 *
 * A handler makes the call with call_run, and tells what it did. It trusts no argument before MPI
 * has accepted them all, and looks at none that MPI ignores. */
#pragma once

#include "runtime/mpi/communicators.h"
#include "runtime/mpi/record.h"

#define CALL_INLINE __attribute__((always_inline)) static inline

#define CALL_ARGUMENT_LIMIT 13
#define CALL_REGISTER_ARGUMENTS 6

struct call;

struct function {
    void (*handler)(struct call *call);
    const char *name; /* with the P of the profiling interface */
    uint16_t number;
    uint8_t arity, form, detail;
};

struct call {
    word arguments[CALL_ARGUMENT_LIMIT];
    const struct function *function;
    const void *caller;
    void *next;
    int result;

    struct record *record; /* NULL if it is not recorded. Handles are followed even so */
    struct timing timing;
    uint64_t duration, bytes;
    struct communicator *communicator; /* a use that ends with the call, or NULL */
    bool has_event, found_nothing;
    struct status status; /* in place of one that the program ignores */
};

/* Between MPI_Init and MPI_Finalize of a known library. */
extern bool call_is_following;

/* The arguments are set. `is_profiling` tells PMPI_Send from MPI_Send. */
int call_enter(struct call *call, const struct function *function, bool is_profiling,
               const void *caller);

CALL_INLINE int call_pass_on(const struct call *call) {
    const word *a = call->arguments;
    int (*next)(word, ...) = call->next;
    if (call->function->arity <= CALL_REGISTER_ARGUMENTS)
        return next(a[0], a[1], a[2], a[3], a[4], a[5]);
    return next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

/* Makes the call, which may wait for this world rank and tag. Returns whether it succeeded. */
CALL_INLINE bool call_run_for(struct call *call, uint32_t peer, uint32_t tag) {
    if (!call->record)
        return (call->result = call_pass_on(call)) == 0;
    volatile struct mpi_current *current = &call->record->table.current;
    current->row = call->timing.site;
    current->peer = peer;
    current->tag = tag;
    current->begin_stamp = call->timing.begin_stamp = record_stamp(call->record);
    call->result = call_pass_on(call);
    uint64_t stamp = record_stamp(call->record);
    current->begin_stamp = 0;
    atomic_thread_fence(memory_order_release);
    call->duration = stamp > call->timing.begin_stamp ? stamp - call->timing.begin_stamp : 0;
    call->timing.end_stamp = call->timing.begin_stamp + call->duration;
    return call->result == 0;
}

static inline bool call_run(struct call *call) {
    return call_run_for(call, MPI_NO_RANK, MPI_NO_RANK);
}

/* Likewise, on the communicator in an argument. `rank` is one of its own, or negative. */
CALL_INLINE bool call_run_on(struct call *call, size_t position, int rank, int tag) {
    call->communicator = communicator_use(HANDLE_COMMUNICATOR, call->arguments[position]);
    if (!call_run_for(call, communicator_peer(call->communicator, rank), (uint32_t)tag))
        return false;
    if (!call->communicator)
        call->communicator = communicator_discover(call->arguments[position]);
    return true;
}

static inline int call_int(const struct call *call, size_t position) {
    return (int)call->arguments[position];
}

static inline int64_t call_count(const struct call *call, size_t position) {
    return call->function->form & FORM_LARGE ? (int64_t)call->arguments[position]
                                             : call_int(call, position);
}

/* Of a count that is followed by its type. */
static inline uint64_t call_bytes(const struct call *call, size_t position) {
    return library_bytes(call_count(call, position), call->arguments[position + 1]);
}

static inline word call_last(const struct call *call) {
    return call->arguments[call->function->arity - 1];
}

/* Sees to it that the last argument gets a status. */
static inline void call_want_status(struct call *call) {
    if (call_last(call) == library.abi.ignored_status) {
        call->status = (struct status){0};
        call->arguments[call->function->arity - 1] = (word)&call->status;
    }
}

/* Something that a call does, starts or completes. */
struct operation {
    struct communicator *communicator;
    uint64_t bytes;
    uint32_t peer, tag;
    enum mpi_event_kind kind;
};

static inline bool call_is_traced(const struct call *call) {
    return call->record && record_traces;
}

/* Adds an event to the trace, if there is one. */
void call_trace(struct call *call, const struct operation *operation, uint32_t request);

/* Counts the operation's bytes, and its message. */
static inline void call_count_operation(struct call *call, const struct operation *operation,
                                        uint64_t duration) {
    call->bytes += operation->bytes;
    if (operation->kind == EVENT_SEND && call->record && operation->peer != MPI_NO_RANK)
        record_add_hashed(call->record, MPI_FIRST_PEER_ROW, operation->peer + 1, duration,
                          operation->bytes);
}

static inline void call_did(struct call *call, const struct operation *operation) {
    call_count_operation(call, operation, call->duration);
    if (call_is_traced(call))
        call_trace(call, operation, 0);
}
