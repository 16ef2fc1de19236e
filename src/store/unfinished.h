/* A database is written under another name, NAME.PID.part, and renamed when it is whole. */
#pragma once

#include "base/memory.h"

/* The name under which this process writes `path`. The caller frees it. */
NEVER_NULL char *unfinished_path(const char *path);
/* Removes what processes left that were killed while they saved a result.db. */
void unfinished_remove_stale(const char *directory);
