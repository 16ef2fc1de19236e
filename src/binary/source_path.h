/* One spelling for the path of a source file, however each unit reached it. */
#pragma once

#include "base/memory.h"

/* Each part is relative to the one before, unless it is absolute. The first two may be empty. The
 * result has no "." and, unless it starts with them, no "..". The caller frees it. */
NEVER_NULL char *source_path_join(const char *base, const char *folder, const char *name);
