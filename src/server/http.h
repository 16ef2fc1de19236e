/* HTTP, by libmicrohttpd: one daemon for TLS, with a thread for each connection, and one for plain
 * text, whose requests are all redirected. Neither listens; they are handed their connections. */
#pragma once

#include "server/certificate.h"
#include "server/routes.h"
#include "server/strangers.h"

/* Set the first two, and zero the rest. */
struct http {
    struct routes *routes;
    void (*stop)(void); /* called once an exchange that stops the server has been answered */
    struct MHD_Daemon *encrypted, *plain;
    struct strangers strangers;
};

MUST_USE struct error *http_start(struct http *http, struct certificate *certificate);
/* Waits for the requests that are being answered. Accepts one that never started. */
void http_stop(struct http *http);

/* Takes over the socket. */
void http_adopt(struct http *http, int socket, bool encrypted);
