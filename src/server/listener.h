/* The one port. It serves both https:// and http://, which differ in their first byte. */
#pragma once

#include "server/http.h"

struct listener {
    int socket; /* -1 for none */
    unsigned port;
};

/* Takes a free port if `port` is 0, or, with a warning, if it cannot be had. */
MUST_USE struct error *listener_open(struct listener *listener, unsigned port, bool is_remote);

/* Hands connections over until the descriptor `stop` can be read. */
void listener_run(const struct listener *listener, struct http *http, int stop);
