/* Turns the page's form into what is to be started. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"
#include "collect/analysis.h"

#include <jansson.h>

/* Its strings live as long as both it and the form. */
struct run_plan {
    struct arena arena;
    const struct analysis *analysis;
    const char *working_directory;
    const char *wrapper;       /* or NULL */
    string_vector environment; /* NAME=VALUE, laid over the server's own */
    string_vector arguments;   /* of `sonde collect`, after the result directory */
};

/* Starts from a zeroed plan. Any error is an ERROR_USAGE. */
MUST_USE struct error *run_plan_read(struct run_plan *plan, json_t *form,
                                     const char *data_directory);
void run_plan_deinit(struct run_plan *plan);

/* These append the argv and the environment, each with its final NULL. */
void run_plan_command(const struct run_plan *plan, const char *sonde, const char *result,
                      string_vector *command);
void run_plan_environment(struct run_plan *plan, string_vector *environment);

/* The same, as it is typed into a shell. The caller frees it. */
NEVER_NULL char *run_plan_describe(const struct run_plan *plan, const char *result);
