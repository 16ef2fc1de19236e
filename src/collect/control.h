/* How `sonde command` reaches a collector: a datagram to an abstract socket, whose name follows
 * from the result directory. It leaves no file behind, and the kernel vouches for each side's user.
 */
#pragma once

#include "base/error.h"

#include <sys/socket.h>
#include <sys/un.h>

enum control_verb {
    CONTROL_PAUSE,
    CONTROL_RESUME,
    CONTROL_MARK,
    CONTROL_STATUS,
    CONTROL_STOP,
    CONTROL_VERB_COUNT,
};

#define CONTROL_TEXT_LIMIT 1024

struct control_request {
    enum control_verb verb;
    char label[CONTROL_TEXT_LIMIT];
    struct sockaddr_un sender;
    socklen_t sender_size;
};

/* Returns a descriptor that is readable when a request waits, or -1 with errno set. */
int control_listen(const char *directory, uint32_t part);
/* False when no more are waiting. Requests from other users are refused here. */
bool control_receive(int listener, struct control_request *request);
void control_reply(int listener, const struct control_request *request, bool succeeded,
                   const char *format, ...) PRINTF_LIKE(4, 5);

/* Sends a request to each of the result's collectors on this host, and gives the first answer,
 * which the caller frees. `label` may be NULL. */
MUST_USE struct error *control_send(const char *directory, enum control_verb verb,
                                    const char *label, char **answer);
