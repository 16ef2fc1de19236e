/* A plan of counting copies, in the shared memory from which the runtime installs it. */
#pragma once

#include "instrument/exchange.h"

/* It must not move. */
struct loop_host {
    struct instrument_plan plan;
    struct instrument_exchange exchange;
    int segment;
};

/* Release the host even if this fails. */
MUST_USE struct error *loop_host_init(struct loop_host *host,
                                      const struct instrument_request *request);
void loop_host_deinit(struct loop_host *host);
