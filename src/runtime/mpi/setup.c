/* Starting and ending, and making communicators. */
#include "runtime/annotate.h"
#include "runtime/mpi/handlers.h"

enum {
    THREAD_MULTIPLE = 3
};

void handle_plain(struct call *call) {
    call_run(call);
}

void handle_initialize(struct call *call) {
    if (!call_run(call) || call_is_following)
        return;
    int level = THREAD_MULTIPLE;
    library.Query_thread((word)&level);
    registry.is_shared = level >= THREAD_MULTIPLE;
    communicators_start();
    call_is_following = true;
}

void handle_finalize(struct call *call) {
    call_is_following = false;
    communicators_stop();
    call_run(call);
}

void handle_control(struct call *call) {
    int level = call_int(call, 0);
    if (level == 0 || level == 1)
        sonde_runtime_annotate(level ? STREAM_RESUME : STREAM_PAUSE, NULL, true, 0, 0);
    call_run(call);
}

void handle_derive(struct call *call) {
    if (call_run_on(call, 0, -1, -1))
        communicator_derive(call->communicator, library_handle_at(call_last(call), 0));
}

void handle_duplicate(struct call *call) {
    if (call_run_on(call, 0, -1, -1))
        communicator_duplicate(call->communicator,
                               library_handle_at(call->arguments[call->function->detail], 0));
}

void handle_assemble(struct call *call) {
    if (call_run(call))
        communicator_assemble(library_handle_at(call_last(call), 0));
}

/* Once the call has freed the handle, another thread may get it. */
void handle_forget(const struct call *call) {
    word handle = call->arguments[0] ? library_handle_at(call->arguments[0], 0) : 0;
    if (handle != library.abi.world && handle != library.abi.self)
        communicator_bind(call->function->detail, handle, NULL);
}

void handle_release(struct call *call) {
    handle_forget(call);
    call_run(call);
}
