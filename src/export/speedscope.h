/* speedscope's JSON, with a profile for each measure. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *speedscope_write(struct profile *profile, FILE *out);
