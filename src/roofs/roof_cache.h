/* Roofs that were measured before: a file for each kind of machine in the user's cache folder. It
 * is replaced whole, so readers need no lock. No failure here is an error: roofs are then measured.
 */
#pragma once

#include "roofs/trials.h"

/* How long roofs serve that other work disturbed. */
#define ROOF_CACHE_DISTURBED_S 3600

/* NULL if the user has no cache folder. The caller frees it. */
char *roof_cache_path(const struct machine *machine);

/* Waits, for a limited time, until no other process measures for this file. Returns a descriptor
 * that keeps them waiting until it is closed, or -1. */
int roof_cache_lock(const char *path);

/* Fills an empty vector, unless the file is missing, damaged or too old. */
bool roof_cache_read(const char *path, const struct machine *machine, roof_vector *roofs);
bool roof_cache_write(const char *path, const roof_vector *roofs);
