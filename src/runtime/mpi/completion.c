/* Starting, waiting for, testing and freeing requests. */
#include "runtime/mpi/handlers.h"
#include "runtime/mpi/requests.h"

enum {
    FEW_REQUESTS = 16
};

/* The requests of a call, as they were before it set them to null. */
struct batch {
    size_t count;
    word array;
    const word *copy;
    uint64_t newest;
    void *memory; /* for more than a few */
    size_t memory_size;
    word few_handles[FEW_REQUESTS];
    struct status few_statuses[FEW_REQUESTS];
};

static size_t count_requests(const struct call *call, word *array) {
    bool is_one = call->function->detail == AMONG_ONE;
    *array = call->arguments[!is_one];
    int count = is_one ? 1 : call_int(call, 0);
    return *array && count > 0 ? (size_t)count : 0;
}

void handle_start(struct call *call) {
    word array = 0;
    size_t count = call_run(call) ? count_requests(call, &array) : 0;
    for (size_t i = 0; i < count; i++)
        request_start(call, library_handle_at(array, i), call->duration / count);
}

/* Also sees to it that the call gives statuses. Without memory, the batch is empty. */
static void batch_init(struct batch *batch, struct call *call) {
    batch->count = count_requests(call, &batch->array);
    batch->newest = atomic_load_explicit(&requests_newest, memory_order_relaxed);
    batch->memory = NULL;
    word *handles = batch->few_handles;
    void *statuses = batch->few_statuses;
    if (batch->count > FEW_REQUESTS) {
        batch->memory_size = batch->count * (sizeof(word) + sizeof(struct status));
        registry_lock();
        handles = batch->memory = registry_allocate(batch->memory_size);
        registry_unlock();
        batch->count = handles ? batch->count : 0;
        statuses = handles ? handles + batch->count : NULL;
    }
    for (size_t i = 0; i < batch->count; i++)
        handles[i] = library_handle_at(batch->array, i);
    batch->copy = handles;
    if (batch->count && call_last(call) == library.abi.ignored_status)
        call->arguments[call->function->arity - 1] = (word)statuses;
}

static void batch_deinit(struct batch *batch) {
    if (!batch->memory)
        return;
    registry_lock();
    registry_free(batch->memory, batch->memory_size);
    registry_unlock();
}

/* Whom the call waits for, if all its receives (or, without any, all its sends) agree. */
static struct operation find_awaited(const struct batch *batch) {
    struct operation awaited = {.peer = MPI_NO_RANK, .tag = MPI_NO_RANK};
    for (size_t i = 0; batch->count <= FEW_REQUESTS && i < batch->count; i++) {
        struct operation operation = request_peek(batch->copy[i]);
        if (operation.kind != EVENT_SEND && operation.kind != EVENT_POST_RECEIVE)
            continue;
        if (operation.kind > awaited.kind)
            awaited = operation;
        if (operation.kind == awaited.kind && operation.peer != awaited.peer)
            awaited.peer = MPI_NO_RANK;
        if (operation.kind == awaited.kind && operation.tag != awaited.tag)
            awaited.tag = MPI_NO_RANK;
    }
    return awaited;
}

static void complete(struct call *call, const struct batch *batch, int index, size_t status) {
    if ((size_t)index < batch->count)
        request_complete(call, batch->copy[index], batch->newest,
                         library_read_status(call_last(call), status));
}

static void read_outcome(struct call *call, const struct batch *batch) {
    enum among among = call->function->detail;
    const word *arguments = call->arguments;
    if (call->function->form & FORM_POLLS)
        call->found_nothing =
            !library_int_at(arguments[among == AMONG_SOME ? 2 : call->function->arity - 2], 0);
    if (call->found_nothing)
        return;
    if (among == AMONG_ANY) {
        complete(call, batch, library_int_at(arguments[2], 0), 0);
        return;
    }
    int count = among == AMONG_SOME ? library_int_at(arguments[2], 0) : (int)batch->count;
    for (int i = 0; i < count; i++)
        complete(call, batch, among == AMONG_SOME ? library_int_at(arguments[3], (size_t)i) : i,
                 (size_t)i);
}

void handle_complete(struct call *call) {
    struct batch batch;
    batch_init(&batch, call);
    struct operation awaited = find_awaited(&batch);
    if (call_run_for(call, awaited.peer, awaited.tag)) {
        if (batch.count)
            read_outcome(call, &batch);
        else
            call->found_nothing = call->function->form & FORM_POLLS;
    } else {
        for (size_t i = 0; i < batch.count; i++)
            if (library_handle_at(batch.array, i) != batch.copy[i])
                request_abandon(call, batch.copy[i], batch.newest);
    }
    batch_deinit(&batch);
}

/* Its flag is the second argument, and it completes nothing. */
void handle_peek(struct call *call) {
    call->found_nothing = call_run(call) && !library_int_at(call->arguments[1], 0);
}

/* Another thread may be waiting for the request, and see it end before this call does. */
void handle_cancel(struct call *call) {
    if (call->arguments[0])
        request_note_cancel(library_handle_at(call->arguments[0], 0));
    call_run(call);
}

void handle_free_request(struct call *call) {
    word handle = call->arguments[0] ? library_handle_at(call->arguments[0], 0) : 0;
    uint64_t newest = atomic_load_explicit(&requests_newest, memory_order_relaxed);
    if (call_run(call))
        request_abandon(call, handle, newest);
}
