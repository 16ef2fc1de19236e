/* Where in the source a machine loop was written. */
#pragma once

#include "loops/code_map.h"

/* All zero if its code has no lines. */
struct loop_place {
    uint32_t site;  /* of the test that repeats it, in the inlined function that holds all of it */
    uint64_t lines; /* of that function, that it has code of: a bit for each, modulo 64 */
};

struct loop_place loop_place_of(const struct code_map *map, uint32_t loop);

/* Whether the site, or the call that it was inlined at, is one of the loop's lines. */
bool loop_place_holds(const struct result *result, struct loop_place place, uint32_t site);

/* The innermost of a site and its hosts that is in the program's own code; else the outermost. */
uint32_t loop_place_own_site(const struct result *result, uint32_t site);
