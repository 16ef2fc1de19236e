/* Completes the names of data objects, which reports merge by name. */
#pragma once

#include "store/result.h"

/* Blocks that one line allocated for different callers get those callers' names too, as far as it
 * takes to tell them apart. Then each object gets the size of the largest of its name. */
void data_names_settle(struct result *result);
