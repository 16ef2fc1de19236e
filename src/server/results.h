/* The results below the data directory, and the routes that read them. */
#pragma once

#include "server/route.h"

struct results;

/* With `only`, no other result than that one of the directory is listed or served. */
NEVER_NULL struct results *results_create(const char *data_directory, const char *only);
/* Accepts NULL. */
void results_destroy(struct results *results);

/* Their context is the results. GET results; and GET of any name for which view_exists. */
MUST_USE route_handler results_list, results_view;
