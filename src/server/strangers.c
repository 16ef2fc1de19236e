#include "server/strangers.h"

#include <string.h>
#include <sys/socket.h>

void strangers_init(struct strangers *strangers) {
    *strangers = (struct strangers){PTHREAD_MUTEX_INITIALIZER};
}

static void remove_at(struct strangers *strangers, size_t index) {
    int *socket = &strangers->sockets[index];
    memmove(socket, socket + 1, (--strangers->count - index) * sizeof(*socket));
}

void strangers_add(struct strangers *strangers, int socket) {
    pthread_mutex_lock(&strangers->lock);
    if (strangers->count == STRANGER_LIMIT) {
        shutdown(strangers->sockets[0], SHUT_RDWR); /* its thread wakes, and closes it */
        remove_at(strangers, 0);
    }
    strangers->sockets[strangers->count++] = socket;
    pthread_mutex_unlock(&strangers->lock);
}

void strangers_remove(struct strangers *strangers, int socket) {
    pthread_mutex_lock(&strangers->lock);
    for (size_t i = 0; i < strangers->count; i++)
        if (strangers->sockets[i] == socket)
            remove_at(strangers, i);
    pthread_mutex_unlock(&strangers->lock);
}
