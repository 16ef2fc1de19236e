/* pprof's profile.proto, compressed with gzip. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *pprof_write(struct profile *profile, FILE *out);
