#include "server/site.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#define HTTPS "https://"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._"

/* The length of NAME in NAME or NAME:PORT, or 0 if the text is neither. */
static size_t name_length(const char *authority) {
    size_t length = strspn(authority, NAME_CHARACTERS);
    if (*authority == '[') {
        length = 1 + strspn(authority + 1, DIGITS "abcdefABCDEF:.");
        if (authority[length++] != ']')
            return 0;
    }
    const char *rest = authority + length;
    bool has_port = *rest == ':' && rest[1] && !rest[1 + strspn(rest + 1, DIGITS)];
    return !*rest || has_port ? length : 0;
}

static struct error *read_base_url(struct site *site, const char *url) {
    bool is_https = strncasecmp(url, HTTPS, strlen(HTTPS)) == 0;
    const char *start = is_https ? url + strlen(HTTPS) : url;
    size_t length = strcspn(start, "/");
    char *authority = arena_copy(&site->arena, start, length);
    char *path = arena_copy_string(&site->arena, start + length);
    if (!is_https || !name_length(authority) || path[strspn(path, NAME_CHARACTERS "/~@+")])
        return error_usage("--base-url: '%s' is not an https address with a plain path; write it "
                           "as in https://portal.example.org/sonde/",
                           url);
    for (size_t end = strlen(path); end && path[end - 1] == '/';)
        path[--end] = '\0';
    size_t name = name_length(authority);
    if (strcmp(authority + name, ":443") == 0) /* browsers leave it out of an Origin */
        authority[name] = '\0';
    vector_push(&site->names, arena_copy(&site->arena, authority, name));
    site->base_origin = arena_format(&site->arena, HTTPS "%s", authority);
    site->base_path = path;
    return NULL;
}

static void add_own_names(struct site *site) {
    vector_push(&site->names, site->host);
    vector_push(&site->names, arena_copy(&site->arena, site->host, strcspn(site->host, ".")));
    struct addrinfo *found = NULL;
    if (getaddrinfo(site->host, NULL, &(struct addrinfo){.ai_flags = AI_CANONNAME}, &found) != 0)
        return;
    if (found->ai_canonname)
        vector_push(&site->names, arena_copy_string(&site->arena, found->ai_canonname));
    freeaddrinfo(found);
}

struct error *site_init(struct site *site, const struct server_options *options) {
    *site = (struct site){.is_remote = options->allow_remote_access, .base_path = ""};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    site->host = name_length(host) ? arena_copy_string(&site->arena, host) : "localhost";
    vector_push(&site->names, "localhost");
    vector_push(&site->names, "127.0.0.1");
    vector_push(&site->names, "[::1]");
    if (site->is_remote)
        add_own_names(site);
    return options->base_url ? read_base_url(site, options->base_url) : NULL;
}

void site_deinit(struct site *site) {
    vector_deinit(&site->names);
    arena_deinit(&site->arena);
}

const char *site_url(struct site *site, unsigned port) {
    if (site->base_origin)
        return arena_format(&site->arena, "%s%s/", site->base_origin, site->base_path);
    return arena_format(&site->arena, HTTPS "%s:%u/", site->is_remote ? site->host : "127.0.0.1",
                        port);
}

/* DNS rebinding needs a name, so an address is safe. The port is a tunnel's, and may be any. */
static bool is_known_host(const struct site *site, const char *host) {
    size_t length = name_length(host);
    if (!length)
        return false;
    AUTO_FREE char *name = memory_format("%.*s", (int)length, host);
    VECTOR_FOR_EACH (known, &site->names)
        if (strcasecmp(*known, name) == 0)
            return true;
    struct in_addr address;
    return site->is_remote && (*name == '[' || inet_pton(AF_INET, name, &address) == 1);
}

/* Here the port counts: another user's page on this machine differs from ours in nothing else. */
static bool is_own_origin(const struct site *site, const struct exchange *exchange) {
    AUTO_FREE char *own = memory_format(HTTPS "%s", exchange->host);
    return strcasecmp(exchange->origin, own) == 0 ||
           (site->base_origin && strcasecmp(exchange->origin, site->base_origin) == 0);
}

static bool is_plain_target(const char *target) {
    for (const char *at = target; *at; at++)
        if (!isgraph((unsigned char)*at))
            return false;
    return *target == '/' && !strstr(target, "%00");
}

static bool check_address(const struct site *site, struct exchange *exchange) {
    if (!exchange->host || !is_known_host(site, exchange->host))
        return exchange_refuse(exchange, HTTP_FORBIDDEN,
                               "this server does not go by the name '%.255s'; use the address that "
                               "it printed, or start it with --base-url",
                               exchange->host ? exchange->host : "");
    if (!is_plain_target(exchange->target))
        return exchange_refuse(exchange, HTTP_BAD_REQUEST,
                               "the address is malformed; encode it as a URL, with no %%00");
    return true;
}

static bool check_sender(const struct site *site, struct exchange *exchange, const char *path) {
    /* A GET may come without an Origin. A link from elsewhere may lead to the page, not the API. */
    const char *relation = exchange->fetch_site;
    bool is_embedded = relation && strncmp(path, "api/", strlen("api/")) == 0 &&
                       strcmp(relation, "same-origin") != 0 && strcmp(relation, "none") != 0;
    if (is_embedded || (exchange->origin && !is_own_origin(site, exchange)))
        return exchange_refuse(exchange, HTTP_FORBIDDEN,
                               "the request comes from another site's page; use Sonde's own, and "
                               "behind a proxy start the server with --base-url");
    return true;
}

static const char *redirect(struct exchange *exchange, char *location) {
    exchange->status = HTTP_REDIRECT;
    exchange->location = location;
    return NULL;
}

const char *site_admit(const struct site *site, struct exchange *exchange) {
    if (!check_address(site, exchange))
        return NULL;
    if (!exchange->encrypted)
        return redirect(exchange, memory_format(HTTPS "%s%s", exchange->host, exchange->target));

    /* Some proxies take the base path off, and some leave it on. */
    const char *path = exchange->path;
    size_t length = strlen(site->base_path);
    if (strcmp(path, site->base_path) == 0) /* the page's relative addresses need the slash */
        return redirect(exchange,
                        memory_format("%s/%s", site->base_path, strchrnul(exchange->target, '?')));
    if (strncmp(path, site->base_path, length) == 0 && path[length] == '/')
        path += length;
    return check_sender(site, exchange, path + 1) ? path + 1 : NULL;
}
