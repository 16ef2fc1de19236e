/* MPI-IO. */
#include "runtime/mpi/handlers.h"

/* A read may end early. A call for no elements need not fill in its status. */
void handle_transfer(struct call *call) {
    call_want_status(call);
    if (!call_run(call))
        return;
    uint64_t asked = call_bytes(call, call->function->detail);
    uint64_t moved = asked ? library_read_status(call_last(call), 0).bytes : 0;
    call->bytes = moved < asked ? moved : asked;
}

void handle_begin_transfer(struct call *call) {
    if (call_run(call))
        call->bytes = call_bytes(call, call->function->detail);
}
