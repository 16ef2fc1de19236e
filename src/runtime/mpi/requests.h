/* The operations behind the program's requests.
 *
 * A handle may stand for several: MPI gives all sends that are done at once the same one, and a
 * thread may get a handle again before another has noted its end. A call therefore means the newest
 * request that is older than the call itself. */
#pragma once

#include "runtime/mpi/call.h"

struct request {
    struct operation operation;
    uint64_t serial;
    uint32_t number; /* in the trace, or 0 */
    bool is_persistent, is_active, is_cancelling;
    bool is_probed;     /* a receive that the trace has at its probe */
    bool has_no_status; /* a receive of which only the arguments tell */
    struct request *older;
};

/* The serial of the newest. */
extern _Atomic uint64_t requests_newest;

/* Remembers a request whose handle is in the call's last argument. Unless it is persistent, the
 * call has started it. */
void request_add(struct call *call, struct request request);
/* `duration` is this request's part of the call. */
void request_start(struct call *call, word handle, uint64_t duration);

/* Gives an active request's operation, or that of kind EVENT_CALL. Its communicator is not kept. */
struct operation request_peek(word handle);
void request_note_cancel(word handle);

/* The call, at whose beginning `newest` was read, has completed the request. */
void request_complete(struct call *call, word handle, uint64_t newest, struct arrival arrival);
/* Or it has freed it, with no word of the outcome. */
void request_abandon(struct call *call, word handle, uint64_t newest);

/* The operation is done, started or prepared, as the call's form has it. */
static inline void request_submit(struct call *call, const struct operation *operation) {
    if (call->function->form & (FORM_STARTS | FORM_PERSISTENT))
        request_add(call, (struct request){*operation});
    else
        call_did(call, operation);
}
