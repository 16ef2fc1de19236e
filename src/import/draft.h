/* A result directory in the making. It has no manifest until it is whole, so not even a kill leaves
 * something that passes for a result; other signals remove it. There is one draft at a time. */
#pragma once

#include "base/error.h"

/* As result_directory_create. */
MUST_USE struct error *draft_begin(const char *template, const char *suffix, char **path);
/* Keeps the directory if `error` is NULL, and else removes it. Returns `error`, or its own. */
MUST_USE struct error *draft_end(struct error *error);
