#include "runtime/mpi/requests.h"

_Atomic uint64_t requests_newest;
static uint32_t last_number;

static struct request *first_of(word handle) {
    return system_pointer(registry_get(HANDLE_REQUEST, handle));
}

static void start(struct call *call, struct request *request, uint64_t duration) {
    struct operation operation = request->operation;
    bool is_traced = call_is_traced(call) && operation.kind != EVENT_CALL && !request->is_probed;
    request->is_active = true;
    request->is_cancelling = false;
    request->number = is_traced ? last_number = last_number % UINT32_MAX + 1 : 0;
    if (operation.kind == EVENT_POST_RECEIVE)
        operation.bytes = 0;
    call_count_operation(call, &operation, duration);
    if (is_traced)
        call_trace(call, &operation, request->number);
}

void request_add(struct call *call, struct request request) {
    word handle = library_handle_at(call_last(call), 0);
    registry_lock();
    request.is_persistent = call->function->form & FORM_PERSISTENT;
    if (!request.is_persistent)
        start(call, &request, call->duration);
    request.serial = atomic_load_explicit(&requests_newest, memory_order_relaxed) + 1;
    atomic_store_explicit(&requests_newest, request.serial, memory_order_relaxed);
    request.older = first_of(handle);
    struct request *kept = registry_allocate(sizeof *kept);
    if (kept && registry_set(HANDLE_REQUEST, handle, (word)kept)) {
        *kept = request;
        if (request.operation.communicator)
            request.operation.communicator->users++;
    } else {
        registry_free(kept, sizeof *kept);
    }
    registry_unlock();
}

void request_start(struct call *call, word handle, uint64_t duration) {
    registry_lock();
    struct request *request = first_of(handle);
    if (request && request->is_persistent)
        start(call, request, duration);
    registry_unlock();
}

struct operation request_peek(word handle) {
    registry_lock();
    const struct request *request = first_of(handle);
    struct operation operation = {.peer = MPI_NO_RANK, .tag = MPI_NO_RANK};
    if (request && request->is_active)
        operation = request->operation;
    registry_unlock();
    return operation;
}

void request_note_cancel(word handle) {
    registry_lock();
    struct request *request = first_of(handle);
    if (request)
        request->is_cancelling = true;
    registry_unlock();
}

static struct request *find(word handle, uint64_t newest) {
    struct request *request = first_of(handle);
    while (request && request->serial > newest)
        request = request->older;
    return request;
}

static void remove_request(word handle, struct request *request) {
    struct request *newer = first_of(handle);
    if (newer == request) {
        registry_set(HANDLE_REQUEST, handle, (word)request->older);
    } else {
        while (newer->older != request)
            newer = newer->older;
        newer->older = request->older;
    }
    communicator_drop_locked(request->operation.communicator);
    registry_free(request, sizeof *request);
}

static void end(struct call *call, const struct request *request, struct arrival arrival) {
    struct operation operation = request->operation;
    if (request->is_cancelling && arrival.is_cancelled) {
        operation.kind = EVENT_CANCELLED;
        operation.bytes = 0;
    } else if (operation.kind == EVENT_POST_RECEIVE) {
        operation.kind = EVENT_RECEIVE;
        if (!request->has_no_status) {
            operation.peer = communicator_peer(operation.communicator, arrival.source);
            operation.tag = (uint32_t)arrival.tag;
            operation.bytes = arrival.bytes;
        }
        call->bytes += operation.bytes;
    } else {
        operation.kind = EVENT_COMPLETE;
        operation.bytes = 0;
    }
    if (request->number || (operation.kind == EVENT_RECEIVE && !request->is_probed))
        call_trace(call, &operation, request->number);
}

void request_complete(struct call *call, word handle, uint64_t newest, struct arrival arrival) {
    registry_lock();
    struct request *request = find(handle, newest);
    if (request && request->is_active)
        end(call, request, arrival);
    if (request && request->is_persistent)
        request->is_active = false;
    else if (request)
        remove_request(handle, request);
    registry_unlock();
}

void request_abandon(struct call *call, word handle, uint64_t newest) {
    registry_lock();
    struct request *request = find(handle, newest);
    bool receives = request && request->operation.kind == EVENT_POST_RECEIVE;
    if (request && request->is_active && (!receives || request->is_cancelling))
        end(call, request, (struct arrival){.is_cancelled = receives});
    if (request)
        remove_request(handle, request);
    registry_unlock();
}
