/* Callgrind's format, for callgrind_annotate and KCachegrind. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *callgrind_write(struct profile *profile, FILE *out);
