/* The page's files, which the build puts into the program. */
#pragma once

#include "base/macros.h"

struct asset {
    const char *name; /* such as "app.js" */
    const char *media_type;
    struct span content;
};

/* Its name is NULL if there is no such file, as when Sonde was built without Node.js. */
struct asset asset_find(const char *name);

#define ASSETS_MISSING                                                                             \
    "this Sonde was built without its browser UI; install Node.js and npm, and run `make web`"
