/* The connections that have shown no session. Only so many stay, and a new one ends the oldest, so
 * that they can never fill the server. Safe to call from any thread. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#define STRANGER_LIMIT 64

struct strangers {
    pthread_mutex_t lock;
    int sockets[STRANGER_LIMIT]; /* oldest first */
    size_t count;
};

void strangers_init(struct strangers *strangers);

void strangers_add(struct strangers *strangers, int socket);
/* Call it at the latest before the socket is closed. It need not be among them. */
void strangers_remove(struct strangers *strangers, int socket);
