/* The main function of a tool that prints something of the result that its argument names. */
#pragma once

#include "store/result.h"

#include <stdio.h>

static inline int result_tool_main(int argc, char **argv,
                                   struct error *(*list)(const struct result *)) {
    struct result *result = NULL;
    struct error *error = result_load(argc > 1 ? argv[1] : ".", &result);
    if (!error)
        error = list(result);
    int status = error != NULL;
    if (error)
        (void)fprintf(stderr, "%s\n", error->message);
    error_destroy(error);
    result_destroy(result);
    return status;
}
