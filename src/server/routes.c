#include "server/routes.h"

#include "server/results.h"
#include "server/runs.h"
#include "view/assets.h"
#include "view/json.h"

#include <limits.h>
#include <string.h>

#define API_PREFIX "api/"
#define JSON_TYPE "application/json"

struct call {
    struct routes *routes;
    struct exchange *exchange;
    struct route_request request;
};

static void get_session(const struct call *call) {
    static const char *const step_names[] = {[LOGIN_TOKEN] = "token",
                                             [LOGIN_PASSPHRASE] = "passphrase",
                                             [LOGIN_NEW_PASSPHRASE] = "new-passphrase",
                                             [LOGIN_DONE] = "done"};
    struct routes *routes = call->routes;
    struct buffer *json = &call->exchange->answer;
    enum login_step step = login_step(&routes->login, call->exchange);
    json_open(json, NULL, '{');
    json_put_text(json, "step", step_names[step]);
    if (step >= LOGIN_NEW_PASSPHRASE) {
        json_put_text(json, "host", routes->site.host);
        json_put_text(json, "version", SONDE_VERSION);
        json_put_cut_text(json, "data_directory", routes->data_directory, PATH_MAX);
        if (routes->open_result)
            json_put_text(json, "open", routes->open_result);
        else
            json_put_null(json, "open");
        json_put_flag(json, "profiling_enabled", routes->runs);
    }
    json_close(json, '}');
}

static void post_login(const struct call *call) {
    if (login_enter(&call->routes->login, call->exchange, call->request.body))
        get_session(call);
}

static void post_passphrase(const struct call *call) {
    if (login_set_passphrase(&call->routes->login, call->exchange, call->request.body))
        get_session(call);
}

static void post_logout(const struct call *call) {
    login_leave(&call->routes->login, call->exchange, true);
    get_session(call);
}

static void post_exit(const struct call *call) {
    login_leave(&call->routes->login, call->exchange, false);
    call->exchange->stops_server = true;
    get_session(call);
}

static void delegate(const struct call *call, route_handler *handler, void *context) {
    exchange_check(call->exchange, handler(context, &call->request, &call->exchange->answer));
}

static void get_results(const struct call *call) {
    delegate(call, results_list, call->routes->results);
}

static void get_view(const struct call *call) {
    delegate(call, results_view, call->routes->results);
}

static bool is_about_runs(const char *name) {
    return strncmp(name, RUNS_ROUTE_PREFIX, strlen(RUNS_ROUTE_PREFIX)) == 0;
}

static void answer_runs(const struct call *call) {
    if (call->routes->runs)
        delegate(call, call->request.body ? runs_post : runs_get, call->routes->runs);
    else
        exchange_refuse(call->exchange, HTTP_FORBIDDEN,
                        "this server starts no programs; restart it with "
                        "--enable-server-profiling");
}

static const struct route {
    const char *method;
    const char *name;
    enum login_step needs; /* at least */
    void (*answer)(const struct call *call);
    bool (*takes)(const char *name); /* in place of one name */
} table[] = {
    {"GET", "session", LOGIN_TOKEN, get_session},
    {"POST", "login", LOGIN_TOKEN, post_login},
    {"POST", "passphrase", LOGIN_NEW_PASSPHRASE, post_passphrase},
    {"POST", "logout", LOGIN_NEW_PASSPHRASE, post_logout},
    {"POST", "exit", LOGIN_DONE, post_exit},
    {"GET", "results", LOGIN_DONE, get_results},
    {"GET", NULL, LOGIN_DONE, get_view, view_exists},
    {"GET", NULL, LOGIN_DONE, answer_runs, is_about_runs},
    {"POST", NULL, LOGIN_DONE, answer_runs, is_about_runs},
};

/* A NULL method stands for any. */
static const struct route *find_route(const char *method, const char *name) {
    for (const struct route *route = table; route < table + COUNT_OF(table); route++)
        if ((!method || strcmp(route->method, method) == 0) &&
            (route->name ? strcmp(route->name, name) == 0 : route->takes(name)))
            return route;
    return NULL;
}

static bool check_step(const struct call *call, enum login_step needs) {
    enum login_step step = login_step(&call->routes->login, call->exchange);
    if (step >= needs)
        return true;
    if (step == LOGIN_NEW_PASSPHRASE)
        return exchange_refuse(call->exchange, HTTP_FORBIDDEN,
                               "there is no passphrase yet; set one first");
    return exchange_refuse(call->exchange, HTTP_NO_SESSION,
                           "there is no session, or it has ended; log in");
}

/* A page of another site cannot send this media type without asking first, and is never allowed. */
static bool read_body(struct call *call) {
    struct exchange *exchange = call->exchange;
    const char *type = exchange->content_type;
    if (!type || strcspn(type, "; ") != strlen(JSON_TYPE) ||
        strncasecmp(type, JSON_TYPE, strlen(JSON_TYPE)) != 0)
        return exchange_refuse(exchange, HTTP_WRONG_MEDIA_TYPE,
                               "a POST takes only JSON; send it with Content-Type: " JSON_TYPE);
    json_error_t fault;
    call->request.body = json_loadb(buffer_text(&exchange->body), exchange->body.size,
                                    JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (!json_is_object(call->request.body))
        return exchange_refuse(exchange, HTTP_BAD_REQUEST,
                               "the request's body is malformed (%s); send one JSON object",
                               call->request.body ? "not an object" : fault.text);
    return true;
}

static void answer_api(struct routes *routes, struct exchange *exchange, const char *name) {
    struct call call = {routes, exchange, {name, exchange->parameters}};
    const struct route *route = find_route(exchange->method, name);
    if (!check_step(&call, route ? route->needs : LOGIN_DONE))
        return;
    const struct route *other = route ? NULL : find_route(NULL, name);
    if (other)
        exchange_refuse(exchange, HTTP_WRONG_METHOD, "api/%s takes no %s; use %s", name,
                        exchange->method, other->method);
    else if (!route)
        exchange_refuse(exchange, HTTP_NOT_FOUND,
                        "there is no route api/%s; docs/api.md lists them all", name);
    else if (strcmp(route->method, "POST") != 0 || read_body(&call))
        route->answer(&call);
    json_decref(call.request.body);
}

/* The files are the same in every copy of Sonde, and the login page needs them. */
static void answer_asset(struct exchange *exchange, const char *name) {
    struct asset asset = asset_find(*name ? name : "index.html");
    if (!asset.name) {
        exchange_refuse(exchange, HTTP_NOT_FOUND, "%s",
                        *name ? "there is no such file; open the address that the server printed"
                              : ASSETS_MISSING);
    } else if (strcmp(exchange->method, "GET") != 0 && strcmp(exchange->method, "HEAD") != 0) {
        exchange_refuse(exchange, HTTP_WRONG_METHOD, "a file takes no %s; use GET",
                        exchange->method);
    } else {
        exchange->media_type = asset.media_type;
        buffer_append(&exchange->answer, asset.content.bytes, asset.content.size);
    }
}

void routes_answer(struct routes *routes, struct exchange *exchange) {
    exchange->status = HTTP_OK;
    const char *path = site_admit(&routes->site, exchange);
    if (path && strncmp(path, API_PREFIX, strlen(API_PREFIX)) == 0)
        answer_api(routes, exchange, path + strlen(API_PREFIX));
    else if (path)
        answer_asset(exchange, path);
}
