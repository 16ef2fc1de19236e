/* One request and its answer, apart from the library that carries them. */
#pragma once

#include "view/view.h"

enum http_status {
    HTTP_OK = 200,
    HTTP_REDIRECT = 307,
    HTTP_BAD_REQUEST = 400,
    HTTP_NO_SESSION = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_LENGTH_REQUIRED = 411,
    HTTP_TOO_LARGE = 413,
    HTTP_WRONG_MEDIA_TYPE = 415,
    HTTP_UNPROCESSABLE = 422,
    HTTP_TOO_MANY = 429,
};

struct exchange {
    bool encrypted;
    char *target; /* the path and query, as sent */
    const char *method, *path;
    const char *host, *origin, *fetch_site, *content_type; /* NULL if absent */
    char *cookie; /* the session's secret, or NULL; a login replaces it */
    view_parameters parameters;
    struct buffer body;

    enum http_status status;
    const char *media_type; /* NULL for JSON */
    struct buffer answer;
    char *location, *set_cookie; /* NULL for none */
    bool stops_server;           /* once it has been answered */
};

void exchange_deinit(struct exchange *exchange);

/* Makes the answer a failure. Returns false, for a guard to pass on. */
bool exchange_refuse(struct exchange *exchange, enum http_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Likewise if there is an error, which it takes over. Returns whether there was none. */
bool exchange_check(struct exchange *exchange, struct error *error);
