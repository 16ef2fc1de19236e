/* The handlers that wire/mpi_functions.h names, with the meaning of each one's detail. */
#pragma once

#include "runtime/mpi/call.h"

typedef void call_handler(struct call *call);

/* setup.c */
call_handler handle_plain, handle_initialize, handle_finalize, handle_control;
call_handler handle_derive, handle_assemble;
call_handler handle_duplicate; /* where the new handle goes */
call_handler handle_release;   /* enum handle_class */
/* The part of handle_release that comes before the call. */
void handle_forget(const struct call *call);

/* messages.c */
call_handler handle_send, handle_receive, handle_receive_matched;
call_handler handle_exchange; /* where the count to receive is */
call_handler handle_probe;    /* whether it takes the message out of matching */

/* completion.c */
enum among {
    AMONG_ONE,
    AMONG_ALL,
    AMONG_ANY,
    AMONG_SOME,
};
call_handler handle_start, handle_complete; /* enum among */
call_handler handle_peek, handle_cancel, handle_free_request;

/* collectives.c */
enum pattern {
    PATTERN_BARRIER,
    PATTERN_BROADCAST,
    PATTERN_GATHER,
    PATTERN_GATHER_V,
    PATTERN_SCATTER,
    PATTERN_SCATTER_V,
    PATTERN_REDUCE,
    PATTERN_ALL_GATHER,
    PATTERN_ALL_GATHER_V,
    PATTERN_ALL_TO_ALL,
    PATTERN_ALL_TO_ALL_V,
    PATTERN_ALL_TO_ALL_W,
    PATTERN_ALL_REDUCE,
    PATTERN_REDUCE_SCATTER,
    PATTERN_REDUCE_SCATTER_V,
    PATTERN_SCAN,
    PATTERN_NEIGHBOR_GATHER,
    PATTERN_NEIGHBOR_ALL,
    PATTERN_NEIGHBOR_ALL_V,
    PATTERN_NEIGHBOR_ALL_W,
};
call_handler handle_collective; /* enum pattern */

/* windows.c */
call_handler handle_open_window; /* where the communicator is */
call_handler handle_put, handle_get, handle_get_accumulate;
call_handler handle_atomic; /* where the type is */

/* files.c */
call_handler handle_transfer, handle_begin_transfer; /* where the count is */
