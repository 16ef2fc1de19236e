/* Views: a result's data as the JSON that the page draws. web/src/api/types.ts has the shapes. They
 * run the same reports and queries as the command line. */
#pragma once

#include "store/result.h"

#define VIEW_SIZE_LIMIT 2000000 /* of one answer, in bytes */

/* A query's parameters, decoded, in their order. A name may be repeated. */
struct view_parameter {
    const char *name, *value;
};
typedef VECTOR(struct view_parameter) view_parameters;

/* The first value, or NULL. */
const char *view_parameter(const view_parameters *parameters, const char *name);

bool view_exists(const char *name);
/* Appends the JSON of "summary", "flame", ... A bad parameter is an ERROR_USAGE. */
MUST_USE struct error *view_run(const struct result *result, const char *name,
                                const view_parameters *parameters, struct buffer *json);
/* Likewise, with what the views that compare take as the first result. */
MUST_USE struct error *view_run_against(const struct result *baseline, const struct result *result,
                                        const char *name, const view_parameters *parameters,
                                        struct buffer *json);
