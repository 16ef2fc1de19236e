#include "server/http.h"

#include <libdeflate.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTION_LIMIT = 128,
    IDLE_LIMIT_S = 60,
    HEAD_LIMIT = 64 << 10, /* of the address and headers, with the library's own bookkeeping */
    BODY_LIMIT = 1000000,
    SMALLEST_COMPRESSED = 4096,
    COMPRESSION_LEVEL = 1,
};

/* No Strict-Transport-Security: it would bind every other server on localhost too. */
static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

struct transfer {
    struct exchange exchange;
    bool has_begun;
};

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static int socket_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void note_connection(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_ConnectionNotificationCode event) {
    (void)state;
    struct http *http = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        strangers_add(&http->strangers, socket_of(connection));
    else
        strangers_remove(&http->strangers, socket_of(connection));
}

static void *begin_transfer(void *context, const char *target, struct MHD_Connection *connection) {
    (void)context;
    (void)connection;
    struct transfer *transfer = memory_allocate(1, sizeof(*transfer));
    transfer->exchange.target = memory_copy_string(target ? target : "");
    return transfer;
}

static void end_transfer(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)connection;
    (void)reason;
    const struct http *http = context;
    struct transfer *transfer = *state;
    if (!transfer)
        return;
    if (transfer->exchange.stops_server)
        http->stop();
    exchange_deinit(&transfer->exchange);
    free(transfer);
    *state = NULL;
}

/* A tunnel is slow, and an answer holds no secret that its compressed size could betray. */
static bool compress_answer(struct buffer *answer) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        return false;
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    size_t size = libdeflate_gzip_compress(compressor, answer->bytes, answer->size,
                                           buffer_reserve(&packed, answer->size), answer->size);
    libdeflate_free_compressor(compressor);
    if (size) {
        answer->size = 0;
        buffer_append(answer, packed.bytes, size);
    }
    return size > 0;
}

static enum MHD_Result respond(struct MHD_Connection *connection, struct exchange *exchange) {
    struct buffer *answer = &exchange->answer;
    const char *encodings = header(connection, "Accept-Encoding");
    bool is_compressed = answer->size >= SMALLEST_COMPRESSED && encodings &&
                         strstr(encodings, "gzip") && compress_answer(answer);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer->size, answer->bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    const char *const headers[][2] = {
        {"Content-Type", exchange->media_type ? exchange->media_type : "application/json"},
        {"Content-Encoding", is_compressed ? "gzip" : NULL},
        {"Location", exchange->location},
        {"Set-Cookie", exchange->set_cookie},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++)
        MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, exchange->status, response);
    MHD_destroy_response(response);
    return result;
}

/* The library can answer before a body or after it, so its size has to be known before. */
static bool check_length(struct MHD_Connection *connection, struct exchange *exchange) {
    if (header(connection, "Transfer-Encoding"))
        return exchange_refuse(exchange, HTTP_LENGTH_REQUIRED,
                               "a request must state its size; send it with a Content-Length");
    const char *length = header(connection, "Content-Length");
    if (length && strtoull(length, NULL, 10) > BODY_LIMIT)
        return exchange_refuse(exchange, HTTP_TOO_LARGE,
                               "the request is too large; send at most %d bytes", BODY_LIMIT);
    return true;
}

static enum MHD_Result add_parameter(void *parameters, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    vector_push((view_parameters *)parameters, (struct view_parameter){name, value ? value : ""});
    return MHD_YES;
}

static void read_head(const struct http *http, struct MHD_Connection *connection,
                      struct exchange *exchange) {
    exchange->encrypted = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    exchange->host = header(connection, "Host");
    exchange->origin = header(connection, "Origin");
    exchange->fetch_site = header(connection, "Sec-Fetch-Site");
    exchange->content_type = header(connection, "Content-Type");
    const char *cookie =
        MHD_lookup_connection_value(connection, MHD_COOKIE_KIND, http->routes->login.cookie_name);
    exchange->cookie = cookie ? memory_copy_string(cookie) : NULL;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                              &exchange->parameters);
}

/* Called after the headers, for each piece of the body, and at the end. */
static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *piece,
                               size_t *piece_size, void **state) {
    (void)version;
    struct http *http = context;
    struct transfer *transfer = *state;
    struct exchange *exchange = &transfer->exchange;
    if (!transfer->has_begun) {
        transfer->has_begun = true;
        return check_length(connection, exchange) ? MHD_YES : respond(connection, exchange);
    }
    if (*piece_size) {
        buffer_append(&exchange->body, piece, *piece_size);
        *piece_size = 0;
        return exchange->body.size <= BODY_LIMIT ? MHD_YES : MHD_NO;
    }
    exchange->method = method;
    exchange->path = path;
    read_head(http, connection, exchange);
    if (login_step(&http->routes->login, exchange) >= LOGIN_NEW_PASSPHRASE)
        strangers_remove(&http->strangers, socket_of(connection));
    routes_answer(http->routes, exchange);
    return respond(connection, exchange);
}

static struct MHD_Daemon *start_daemon(struct http *http, unsigned flags,
                                       struct MHD_OptionItem *own_options) {
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)begin_transfer},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_transfer, http},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)note_connection, http},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEAD_LIMIT},
        {MHD_OPTION_END},
    };
    flags |= MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC;
    return MHD_start_daemon(flags, 0, NULL, NULL, advance, http, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_ARRAY, own_options, MHD_OPTION_END);
}

struct error *http_start(struct http *http, struct certificate *certificate) {
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, buffer_text(&certificate->chain)},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, buffer_text(&certificate->key)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    struct MHD_OptionItem none[] = {{MHD_OPTION_END}};
    strangers_init(&http->strangers);
    http->encrypted = start_daemon(http, MHD_USE_TLS | MHD_USE_THREAD_PER_CONNECTION, tls);
    http->plain = start_daemon(http, 0, none);
    if (http->encrypted && http->plain)
        return NULL;
    return error_failure("the server cannot start; %s",
                         MHD_is_feature_supported(MHD_FEATURE_TLS) == MHD_YES
                             ? "raise `ulimit -n` and `ulimit -u`"
                             : "install a libmicrohttpd that was built with TLS");
}

void http_stop(struct http *http) {
    if (http->encrypted)
        MHD_stop_daemon(http->encrypted);
    if (http->plain)
        MHD_stop_daemon(http->plain);
    http->encrypted = http->plain = NULL;
}

void http_adopt(struct http *http, int socket, bool encrypted) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof(peer);
    if (getpeername(socket, (struct sockaddr *)&peer, &size) != 0)
        close(socket);
    else /* past the limit, this closes the socket */
        MHD_add_connection(encrypted ? http->encrypted : http->plain, socket,
                           (struct sockaddr *)&peer, size);
}
