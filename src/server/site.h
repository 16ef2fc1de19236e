/* The addresses under which the server may be reached, and the guards that follow from them. */
#pragma once

#include "server/exchange.h"
#include "server/server.h"

struct site {
    struct arena arena;
    const char *host;    /* this machine's name */
    string_vector names; /* that a Host header may have, without a port */
    bool is_remote;
    const char *base_origin; /* of --base-url, or NULL */
    const char *base_path;   /* without a final slash, so "" for none */
};

MUST_USE struct error *site_init(struct site *site, const struct server_options *options);
/* Accepts a zeroed site. */
void site_deinit(struct site *site);

/* The page's address, which ends in a slash. */
const char *site_url(struct site *site, unsigned port);

/* Returns the path below the page, without its first slash. NULL if the exchange has been refused
 * or redirected. */
const char *site_admit(const struct site *site, struct exchange *exchange);
