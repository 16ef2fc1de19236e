/* This machine's limits of arithmetic and bandwidth. */
#pragma once

#include "store/result.h"

/* Replaces the table of roofs in a created result. They come from the user's cache, or else, and
 * if `measures_again`, from a few seconds of work on all the CPUs that this thread may use: so call
 * it while the program does not run. What goes wrong becomes a note of the result. */
void roofs_record(struct result *result, bool measures_again);
