/* Where Sonde is installed, which the running program's own path tells. */
#pragma once

#include "base/memory.h"

/* The folder that has bin and lib, or NULL without /proc. The caller frees it. */
char *installation_prefix(void);
/* A path below that, such as "lib/sonde". The caller frees it. */
NEVER_NULL char *installation_path(const char *below);
