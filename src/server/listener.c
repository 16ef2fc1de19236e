#include "server/listener.h"

#include "base/file.h"
#include "base/notice.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    TLS_HANDSHAKE_BYTE = 0x16,
    SILENT_LIMIT = 64, /* one more closes the oldest, so silent clients keep nobody out */
    SWEEP_MS = 1000,
    REST_MS = 100,
};
#define SILENCE_LIMIT_NS (10 * NS_PER_S)

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static void set_option(int socket, int level, int name, int value) {
    setsockopt(socket, level, name, &value, sizeof(value));
}

static bool try_port(struct listener *listener, unsigned port, bool is_remote) {
    const int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
    union address address = {.six = {AF_INET6, htons((uint16_t)port)}};
    listener->socket = is_remote ? socket(AF_INET6, type, 0) : -1;
    if (listener->socket >= 0) {
        set_option(listener->socket, IPPROTO_IPV6, IPV6_V6ONLY, false);
    } else {
        address.four = (struct sockaddr_in){
            AF_INET, htons((uint16_t)port), {htonl(is_remote ? INADDR_ANY : INADDR_LOOPBACK)}};
        listener->socket = socket(AF_INET, type, 0);
    }
    if (listener->socket < 0)
        return false;
    set_option(listener->socket, SOL_SOCKET, SO_REUSEADDR, true);
    socklen_t size = sizeof(address);
    if (bind(listener->socket, &address.any, size) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0 ||
        getsockname(listener->socket, &address.any, &size) != 0) {
        file_close(&listener->socket);
        return false;
    }
    listener->port = ntohs(address.four.sin_port); /* where both families have it */
    return true;
}

struct error *listener_open(struct listener *listener, unsigned port, bool is_remote) {
    if (try_port(listener, port, is_remote))
        return NULL;
    int cause = errno;
    if (!port || !try_port(listener, 0, is_remote))
        return error_failure("cannot listen on any port (%s); check that the network is up",
                             strerror(errno));
    notice("warning: port %u %s, so this server takes port %u; point your tunnel there, or choose "
           "another with --web-port",
           port, cause == EADDRINUSE ? "is in use" : "is not allowed", listener->port);
    return NULL;
}

/* Connections that have sent nothing yet, oldest first. */
struct lobby {
    struct visitor {
        int socket;
        uint64_t deadline_ns;
    } visitors[SILENT_LIMIT];
    size_t count;
};

/* Returns whether the visitor has left the lobby. */
static bool usher(struct visitor visitor, struct http *http) {
    uint8_t first = 0;
    ssize_t got = recv(visitor.socket, &first, 1, MSG_PEEK);
    if (got < 0 && errno == EAGAIN && clock_now_ns() < visitor.deadline_ns)
        return false;
    if (got == 1)
        http_adopt(http, visitor.socket, first == TLS_HANDSHAKE_BYTE);
    else
        close(visitor.socket);
    return true;
}

static void admit(const struct listener *listener, struct lobby *lobby) {
    int socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) {
        if (errno != EAGAIN) /* out of descriptors, the listener stays readable */
            poll(NULL, 0, REST_MS);
        return;
    }
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, true);
    if (lobby->count == SILENT_LIMIT) {
        close(lobby->visitors[0].socket);
        memmove(lobby->visitors, lobby->visitors + 1, --lobby->count * sizeof(struct visitor));
    }
    lobby->visitors[lobby->count++] = (struct visitor){socket, clock_now_ns() + SILENCE_LIMIT_NS};
}

void listener_run(const struct listener *listener, struct http *http, int stop) {
    struct lobby lobby = {0};
    for (;;) {
        struct pollfd watched[2 + SILENT_LIMIT] = {{stop, POLLIN}, {listener->socket, POLLIN}};
        for (size_t i = 0; i < lobby.count; i++)
            watched[2 + i] = (struct pollfd){lobby.visitors[i].socket, POLLIN};
        poll(watched, 2 + lobby.count, lobby.count ? SWEEP_MS : -1);
        if (watched[0].revents)
            break;
        size_t staying = 0;
        for (size_t i = 0; i < lobby.count; i++)
            if (!usher(lobby.visitors[i], http))
                lobby.visitors[staying++] = lobby.visitors[i];
        lobby.count = staying;
        if (watched[1].revents)
            admit(listener, &lobby);
    }
    for (size_t i = 0; i < lobby.count; i++)
        close(lobby.visitors[i].socket);
}
