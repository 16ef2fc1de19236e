/* Searches the data directory for results, and describes each. */
#pragma once

#include "base/buffer.h"

/* Writes a ResultList: of all results, or unless it is NULL, of `only`. */
void results_listing_write(const char *data_directory, const char *only, struct buffer *json);
