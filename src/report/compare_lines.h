/* Where the lines of a source file went between two builds. */
#pragma once

#include "store/result.h"

/* By line of the first result: the line of the second, or 0 if it is gone. The files are named
 * without their folders. Lines past the end of `lines` are not known to have moved. */
void compare_lines_map(const struct result *const results[2], const char *const files[2],
                       u32_vector *lines);
