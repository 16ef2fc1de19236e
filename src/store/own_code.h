/* Tells the program's own code from that of its system libraries and language runtimes. */
#pragma once

#include "store/result.h"

bool own_function(const struct result *result, uint32_t function);

/* The innermost site of a stack that is in the program's own code. If none is, the innermost that
 * is code at all, or else a marker's. 0 for stack 0. */
uint32_t own_site(const struct result *result, uint32_t stack);
