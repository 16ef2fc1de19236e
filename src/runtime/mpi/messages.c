/* Sends, receives and probes. An operation with the null rank is of kind EVENT_CALL. */
#include "runtime/mpi/handlers.h"
#include "runtime/mpi/requests.h"

static const struct operation nothing = {.peer = MPI_NO_RANK};

/* All sends start with buffer, count, type, rank and tag. */
static inline struct operation sending(const struct call *call) {
    int rank = call_int(call, 3);
    if (rank == library.abi.null_rank)
        return nothing;
    return (struct operation){call->communicator, call_bytes(call, 1),
                              communicator_peer(call->communicator, rank),
                              (uint32_t)call_int(call, 4), EVENT_SEND};
}

/* The tag follows the rank. */
static struct operation posting(const struct call *call, size_t rank_position) {
    int rank = call_int(call, rank_position);
    if (rank == library.abi.null_rank)
        return nothing;
    return (struct operation){call->communicator, 0, communicator_peer(call->communicator, rank),
                              (uint32_t)call_int(call, rank_position + 1), EVENT_POST_RECEIVE};
}

static inline struct operation arriving(const struct call *call) {
    struct arrival arrival = library_read_status(call_last(call), 0);
    return (struct operation){call->communicator, arrival.bytes,
                              communicator_peer(call->communicator, arrival.source),
                              (uint32_t)arrival.tag, EVENT_RECEIVE};
}

void handle_send(struct call *call) {
    if (!call_run_on(call, 5, call_int(call, 3), call_int(call, 4)))
        return;
    struct operation operation = sending(call);
    request_submit(call, &operation);
}

void handle_receive(struct call *call) {
    bool blocks = !(call->function->form & (FORM_STARTS | FORM_PERSISTENT));
    if (blocks)
        call_want_status(call);
    if (!call_run_on(call, 5, call_int(call, 3), call_int(call, 4)))
        return;
    bool has_arrived = blocks && call_int(call, 3) != library.abi.null_rank;
    struct operation operation = has_arrived ? arriving(call) : posting(call, 3);
    request_submit(call, &operation);
}

/* MPICH leaves the status of such a request empty. The trace has the send as done at once. */
static void start_exchange(struct call *call, size_t rank_position) {
    struct request request = {posting(call, rank_position), .has_no_status = true};
    if (request.operation.kind != EVENT_CALL)
        request.operation.bytes = call_bytes(call, call->function->detail);
    request_add(call, request);
}

void handle_exchange(struct call *call) {
    size_t arity = call->function->arity, rank_position = arity - 4;
    bool starts = call->function->form & FORM_STARTS;
    int source = call_int(call, rank_position);
    if (!starts)
        call_want_status(call);
    if (!call_run_on(call, arity - 2, source, call_int(call, rank_position + 1)))
        return;
    struct operation operation = sending(call);
    if (operation.kind != EVENT_CALL)
        call_did(call, &operation);
    if (starts) {
        start_exchange(call, rank_position);
    } else if (source != library.abi.null_rank) {
        operation = arriving(call);
        call_did(call, &operation);
    }
}

/* A matched probe is where the message is waited for and matched, so to the trace it is the
 * receive. The totals count the bytes at the call that fetches them. */
void handle_probe(struct call *call) {
    call_want_status(call);
    if (!call_run_on(call, 2, call_int(call, 0), call_int(call, 1)))
        return;
    call->found_nothing =
        call->function->form & FORM_POLLS && !library_int_at(call->arguments[3], 0);
    if (call->found_nothing || call_int(call, 0) == library.abi.null_rank)
        return;
    struct operation operation = arriving(call);
    if (!call->function->detail) {
        operation.kind = EVENT_CALL;
        operation.bytes = 0;
    }
    call_trace(call, &operation, 0);
}

void handle_receive_matched(struct call *call) {
    bool starts = call->function->form & FORM_STARTS;
    if (!starts)
        call_want_status(call);
    if (!call_run(call))
        return;
    if (starts)
        request_add(call, (struct request){
                              {.peer = MPI_NO_RANK, .tag = MPI_NO_RANK, .kind = EVENT_POST_RECEIVE},
                              .is_probed = true});
    else
        call->bytes = library_read_status(call_last(call), 0).bytes;
}
