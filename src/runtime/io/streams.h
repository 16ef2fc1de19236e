/* The C library's FILE streams. */
#pragma once

#include "runtime/waits/next.h"

/* Call it once, while there is one thread. False if this C library's streams cannot be seen. */
INTERNAL bool streams_intercept(void);
