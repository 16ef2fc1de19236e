/* Code that was built with -fpatchable-function-entry has no-ops at each function's entry. In
 * memory, they become calls of a hook. */
#pragma once

#include "runtime/calls/objects.h"

/* No thread may be running the object's code. What cannot be patched is counted in the channel. */
void patch_object(const struct object *object);
