/* What the transport gives a route's handler, and takes from it. By then the request has passed
 * every guard. Handlers run on several threads at once. */
#pragma once

#include "view/view.h"

#include <jansson.h>

struct route_request {
    const char *name; /* the path after "api/" */
    view_parameters parameters;
    json_t *body; /* of a POST: an object; else NULL */
};

/* Appends the answer. An ERROR_USAGE becomes status 400, and any other error 422. */
typedef struct error *route_handler(void *context, const struct route_request *request,
                                    struct buffer *json);
