/* A collective's bytes are those of this rank's send buffer, wherever MPI_IN_PLACE has put that. */
#include "runtime/mpi/handlers.h"
#include "runtime/mpi/requests.h"

static int64_t count_at(const struct call *call, size_t position, size_t index) {
    word counts = call->arguments[position];
    return call->function->form & FORM_LARGE ? ((const int64_t *)system_pointer(counts))[index]
                                             : library_int_at(counts, index);
}

/* The parts of a buffer, but for those with a bit in `absent`. */
struct parts {
    uint32_t count;
    uint64_t absent;
};

static bool is_present(struct parts parts, size_t index) {
    return index >= 64 || !(parts.absent >> index & 1);
}

static uint64_t equal_parts(const struct call *call, struct parts parts, size_t count) {
    uint64_t present = parts.count - (uint32_t)__builtin_popcountll(parts.absent);
    return present ? present * call_bytes(call, count) : 0;
}

static uint64_t varied_parts(const struct call *call, struct parts parts, size_t counts,
                             size_t type) {
    int64_t sum = 0;
    for (size_t i = 0; i < parts.count; i++)
        sum += is_present(parts, i) ? count_at(call, counts, i) : 0;
    return library_bytes(sum, call->arguments[type]);
}

/* Counts, displacements and types follow each other. */
static uint64_t typed_parts(const struct call *call, struct parts parts, size_t counts) {
    uint64_t sum = 0;
    for (size_t i = 0; i < parts.count; i++)
        if (is_present(parts, i))
            sum += library_bytes(count_at(call, counts, i),
                                 library_handle_at(call->arguments[counts + 2], i));
    return sum;
}

static uint64_t bytes_sent(const struct call *call, enum pattern pattern) {
    const struct communicator *communicator = call->communicator;
    struct parts peers = {communicator->peers.size}, locals = {communicator->local.size};
    struct parts neighbors = {communicator->neighbor_count, communicator->absent_neighbors};
    bool in_place = call->arguments[0] == library.abi.in_place;
    switch (pattern) {
    case PATTERN_BARRIER:
        return 0;
    case PATTERN_BROADCAST:
    case PATTERN_NEIGHBOR_GATHER:
        return call_bytes(call, 1);
    case PATTERN_GATHER:
    case PATTERN_ALL_GATHER:
        return call_bytes(call, in_place ? 4 : 1);
    case PATTERN_GATHER_V:
    case PATTERN_ALL_GATHER_V:
        return in_place ? library_bytes(count_at(call, 4, communicator->rank), call->arguments[6])
                        : call_bytes(call, 1);
    case PATTERN_SCATTER:
        return equal_parts(call, peers, 1);
    case PATTERN_SCATTER_V:
        return varied_parts(call, peers, 1, 3);
    case PATTERN_ALL_TO_ALL:
        return equal_parts(call, peers, in_place ? 4 : 1);
    case PATTERN_ALL_TO_ALL_V:
        return in_place ? varied_parts(call, peers, 5, 7) : varied_parts(call, peers, 1, 3);
    case PATTERN_ALL_TO_ALL_W:
        return typed_parts(call, peers, in_place ? 5 : 1);
    case PATTERN_REDUCE:
    case PATTERN_ALL_REDUCE:
    case PATTERN_SCAN:
        return call_bytes(call, 2);
    case PATTERN_REDUCE_SCATTER:
        return equal_parts(call, locals, 2);
    case PATTERN_REDUCE_SCATTER_V:
        return varied_parts(call, locals, 2, 3);
    case PATTERN_NEIGHBOR_ALL:
        return equal_parts(call, neighbors, 1);
    case PATTERN_NEIGHBOR_ALL_V:
        return varied_parts(call, neighbors, 1, 3);
    case PATTERN_NEIGHBOR_ALL_W:
        return typed_parts(call, neighbors, 1);
    }
    return 0;
}

static enum mpi_event_kind kind_of(enum pattern pattern) {
    switch (pattern) {
    case PATTERN_BARRIER:
        return EVENT_BARRIER;
    case PATTERN_BROADCAST:
    case PATTERN_SCATTER:
    case PATTERN_SCATTER_V:
        return EVENT_ONE_TO_ALL;
    case PATTERN_GATHER:
    case PATTERN_GATHER_V:
    case PATTERN_REDUCE:
        return EVENT_ALL_TO_ONE;
    default:
        return pattern < PATTERN_SCAN ? EVENT_ALL_TO_ALL : EVENT_OTHER_COLLECTIVE;
    }
}

/* Finds the root, and returns whether this rank sends. Across an intercommunicator the root calls
 * itself MPI_ROOT, and the rest of its group stands by. */
static bool place_root(struct operation *operation, int root) {
    const struct communicator *communicator = operation->communicator;
    bool is_root =
        communicator->is_inter ? root == library.abi.root : (uint32_t)root == communicator->rank;
    operation->peer = is_root ? group_world_rank(&communicator->local, (int)communicator->rank)
                              : communicator_peer(communicator, root);
    return operation->kind == EVENT_ONE_TO_ALL ? is_root : root >= 0;
}

void handle_collective(struct call *call) {
    const struct function *function = call->function;
    size_t position = function->arity - 1U - (function->form & FORM_STARTS ? 1 : 0) -
                      (function->form & FORM_PERSISTENT ? 2 : 0);
    if (!call_run_on(call, position, -1, -1) || !call->communicator)
        return;
    struct operation operation = {call->communicator, .peer = MPI_NO_RANK,
                                  .kind = kind_of(function->detail)};
    bool has_root = operation.kind == EVENT_ONE_TO_ALL || operation.kind == EVENT_ALL_TO_ONE;
    if (!has_root || place_root(&operation, call_int(call, position - 1)))
        operation.bytes = bytes_sent(call, function->detail);
    request_submit(call, &operation);
}
