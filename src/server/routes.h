/* Every route, and what each demands of a request. */
#pragma once

#include "server/login.h"
#include "server/site.h"

struct routes {
    struct site site;
    struct login login;
    const char *data_directory;
    const char *open_result; /* NULL without --open */
    struct results *results;
    struct runs *runs; /* NULL unless the page may start programs */
};

/* Runs on several threads at once. */
void routes_answer(struct routes *routes, struct exchange *exchange);
