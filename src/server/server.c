#include "server/server.h"

#include "base/file.h"
#include "base/notice.h"
#include "base/text.h"
#include "server/browser.h"
#include "server/listener.h"
#include "server/passphrase.h"
#include "server/private_folder.h"
#include "server/results.h"
#include "server/runs.h"
#include "store/result_directory.h"
#include "view/assets.h"

#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

struct server {
    const struct server_options *options;
    struct arena arena;
    char *private_folder;
    const char *browser_page; /* NULL for none */
    struct certificate certificate;
    struct listener listener;
    struct routes routes;
    struct http http;
};

/* It is never closed, since a signal may come at any time. */
static int stop_event = -1;

static void request_stop(void) {
    int saved_errno = errno;
    eventfd_write(stop_event, 1);
    errno = saved_errno;
}

static void on_signal(int number) {
    if (number != SIGPIPE)
        request_stop();
}

/* Handlers, since programs that the page starts would inherit a blocked or ignored signal. A second
 * signal ends the server at once. */
static struct error *catch_signals(void) {
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_event < 0)
        return error_failure("the server cannot start (%s); raise `ulimit -n`", strerror(errno));
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGPIPE, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return NULL;
}

static void server_deinit(struct server *server) {
    file_close(&server->listener.socket);
    http_stop(&server->http);
    if (server->browser_page)
        unlink(server->browser_page);
    runs_destroy(server->routes.runs);
    results_destroy(server->routes.results);
    site_deinit(&server->routes.site);
    certificate_deinit(&server->certificate);
    free(server->private_folder);
    arena_deinit(&server->arena);
}

static struct error *find_open_result(struct server *server) {
    AUTO_FREE char *found = NULL;
    TRY(result_directory_find(server->options->open_result, &found));
    AUTO_FREE char *path = realpath(found, NULL);
    if (!path)
        return error_failure("cannot open '%s' (%s); check its name", found, strerror(errno));
    const char *name = file_base_name(path);
    server->routes.open_result = arena_copy_string(&server->arena, name);
    server->routes.data_directory =
        arena_copy(&server->arena, path, (size_t)MAX(name - path - 1, 1));
    return NULL;
}

static struct error *find_data_directory(struct server *server) {
    const struct server_options *options = server->options;
    if (options->open_result)
        return find_open_result(server);
    const char *typed = options->data_directory ? options->data_directory : ".";
    bool may_exist = !options->enable_profiling || file_make_directories(typed, ACCESSPERMS);
    AUTO_FREE char *inside = memory_format("%s/.", typed);
    AUTO_FREE char *path = may_exist && access(inside, R_OK) == 0 ? realpath(typed, NULL) : NULL;
    if (!path)
        return error_failure("cannot serve '%s' (%s); name the folder that holds your results",
                             typed, strerror(errno));
    server->routes.data_directory = arena_copy_string(&server->arena, path);
    return NULL;
}

static struct error *choose_certificate(struct server *server) {
    const char *path = server->options->certificate_path, *key_path = server->options->key_path;
    if (path) {
        struct error *fault =
            certificate_load(&server->certificate, path, key_path ? key_path : path);
        if (!fault)
            return NULL;
        notice("warning: %s. Until then, a self-signed certificate is used", fault->message);
        error_destroy(fault);
    }
    return certificate_load_own(&server->certificate, server->private_folder,
                                server->routes.site.host);
}

/* A browser keeps one set of cookies for all ports of localhost, and tunnels to several hosts end
 * there, so the name tells both apart. */
static const char *name_cookie(struct server *server) {
    const char *host = server->routes.site.host;
    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof(digest), (const uint8_t *)host, strlen(host), NULL, 0);
    return arena_format(&server->arena, "__Secure-sonde-%02x%02x%02x%02x-%u", digest[0], digest[1],
                        digest[2], digest[3], server->listener.port);
}

static struct error *prepare_login(struct server *server) {
    struct login *login = &server->routes.login;
    login->url = site_url(&server->routes.site, server->listener.port);
    login->cookie_name = name_cookie(server);
    pthread_mutex_init(&login->lock, NULL);
    if (server->options->open_result)
        return NULL;
    login->passphrase_path = arena_format(&server->arena, "%s/passphrase", server->private_folder);
    return passphrase_prepare(login->passphrase_path, server->options->reset_passphrase);
}

static const char *describe_token(const struct login *login) {
    if (!login->passphrase_path)
        return "The token works once.";
    return passphrase_exists(login->passphrase_path)
               ? "The token works once; after that, log in with your passphrase."
               : "The token works once, and that visit sets your passphrase.";
}

static void announce(struct server *server, const char *invitation) {
    const struct routes *routes = &server->routes;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_append_text(&text, "Serving ");
    text_append_printable(&text, routes->open_result ? server->options->open_result
                                                     : routes->data_directory);
    buffer_format(&text, "%s. Ctrl-C stops the server.\n\n",
                  routes->runs ? ", where the page may start programs" : "");
    const struct passwd *user = getpwuid(geteuid());
    unsigned port = server->listener.port;
    buffer_format(&text, "From another machine, first run:\n  ssh -L %u:127.0.0.1:%u %s%s%s\n",
                  port, port, user ? user->pw_name : "", user ? "@" : "", routes->site.host);
    buffer_format(&text,
                  "If the browser warns, compare the certificate's SHA-256 fingerprint:\n  %s\n",
                  buffer_text(&server->certificate.fingerprint));
    buffer_format(&text, "Open this address. %s\n  %s\n", describe_token(&routes->login),
                  invitation);
    fputs(buffer_text(&text), stdout);
    fflush(stdout);
}

static struct error *prepare(struct server *server) {
    const struct server_options *options = server->options;
    struct routes *routes = &server->routes;
    if (sodium_init() < 0)
        return error_failure("there is no source of random numbers; make /dev/urandom readable");
    TRY(site_init(&routes->site, options));
    TRY(find_data_directory(server));
    TRY(private_folder_find(&server->private_folder));
    TRY(choose_certificate(server));
    TRY(listener_open(&server->listener, options->port, options->allow_remote_access));
    if (!asset_find("index.html").name)
        notice("warning: " ASSETS_MISSING);
    return prepare_login(server);
}

struct error *server_run(const struct server_options *options) {
    CLEANUP(server_deinit) struct server server = {.options = options, .listener.socket = -1};
    struct routes *routes = &server.routes;
    TRY(prepare(&server));
    TRY(catch_signals());
    AUTO_FREE char *invitation = login_invite(&routes->login);
    if (options->open_result || options->opens_browser) {
        server.browser_page =
            arena_format(&server.arena, "%s/open-%s-%u.html", server.private_folder,
                         routes->site.host, server.listener.port);
        browser_open(invitation, server.browser_page);
    }
    routes->results = results_create(routes->data_directory, routes->open_result);
    routes->runs =
        options->enable_profiling ? runs_create(routes->data_directory, options->knob_at) : NULL;
    server.http = (struct http){routes, request_stop};
    TRY(http_start(&server.http, &server.certificate));
    announce(&server, invitation);
    listener_run(&server.listener, &server.http, stop_event);
    return NULL;
}
