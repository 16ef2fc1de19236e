/* Folded stacks, which flame graph tools read: "root;...;leaf MICROSECONDS", one stack a line. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *folded_write(struct profile *profile, FILE *out);
