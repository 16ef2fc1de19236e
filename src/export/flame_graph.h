/* An SVG file with a flame graph for each measure. It zooms and searches in a browser. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *flame_graph_write(struct profile *profile, FILE *out);
