/* An MPI trace as an OTF2 archive, for Vampir, Scalasca and ViTE. */
#pragma once

#include "profile/profile.h"

/* The folder appears whole or not at all. One that exists is refused, unless it is empty. */
MUST_USE struct error *otf2_write(struct profile *profile, const char *folder);
