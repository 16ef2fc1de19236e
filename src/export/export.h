/* A result in the formats of other tools: what `sonde export` writes. */
#pragma once

#include "profile/selection.h"
#include "store/result.h"

#include <stdio.h>

struct export_request {
    const char *format; /* as the user typed it */
    struct selection selection;
    const char *path; /* of -o, or NULL */
};

/* Finds the mistakes that show without a result. */
MUST_USE struct error *export_check(const struct export_request *request);

/* Whether the format is a folder, which export_run makes by itself, leaving `out` alone. */
bool export_makes_folder(const struct export_request *request);

/* A name that is not known is an ERROR_USAGE, and then nothing has been written. The caller flushes
 * `out` and checks it for errors. */
MUST_USE struct error *export_run(const struct result *result, const struct export_request *request,
                                  FILE *out);

/* For help. Gives the format at `index`, or one whose name is NULL past the last. */
struct export_topic {
    const char *name, *description;
};
struct export_topic export_describe(size_t index);
