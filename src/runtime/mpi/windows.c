/* One-sided calls. Ranks in a window are those of the communicator that it was made on. */
#include "runtime/mpi/handlers.h"
#include "runtime/mpi/requests.h"

void handle_open_window(struct call *call) {
    if (call_run_on(call, call->function->detail, -1, -1))
        communicator_bind(HANDLE_WINDOW, library_handle_at(call_last(call), 0), call->communicator);
}

/* Makes the call, and returns whether it reached a rank. */
static bool run_access(struct call *call, size_t rank_position) {
    bool starts = call->function->form & FORM_STARTS;
    int rank = call_int(call, rank_position);
    call->communicator =
        communicator_use(HANDLE_WINDOW, call->arguments[call->function->arity - 1 - starts]);
    if (!call_run_for(call, communicator_peer(call->communicator, rank), MPI_NO_RANK))
        return false;
    if (starts)
        request_add(call, (struct request){{.peer = MPI_NO_RANK}});
    return rank != library.abi.null_rank;
}

static void moved(struct call *call, enum mpi_event_kind kind, size_t rank_position,
                  uint64_t bytes) {
    uint32_t peer = communicator_peer(call->communicator, call_int(call, rank_position));
    call_did(call, &(struct operation){call->communicator, bytes, peer, 0, kind});
}

void handle_put(struct call *call) {
    if (run_access(call, 3))
        moved(call, EVENT_PUT, 3, call_bytes(call, 1));
}

void handle_get(struct call *call) {
    if (run_access(call, 3))
        moved(call, EVENT_GET, 3, call_bytes(call, 1));
}

void handle_get_accumulate(struct call *call) {
    if (!run_access(call, 6))
        return;
    if (library_handle(call->arguments[10]) != library.abi.no_operation)
        moved(call, EVENT_PUT, 6, call_bytes(call, 1));
    moved(call, EVENT_GET, 6, call_bytes(call, 4));
}

/* One element goes each way. MPI_Fetch_and_op has its operation where the other has an offset. */
void handle_atomic(struct call *call) {
    size_t type = call->function->detail;
    if (!run_access(call, type + 1))
        return;
    uint64_t bytes = library_bytes(1, call->arguments[type]);
    if (call->function->number != FUNCTION_Fetch_and_op ||
        library_handle(call->arguments[5]) != library.abi.no_operation)
        moved(call, EVENT_PUT, type + 1, bytes);
    moved(call, EVENT_GET, type + 1, bytes);
}
