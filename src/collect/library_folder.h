/* Where the libraries that go into the program are. */
#pragma once

#include "base/error.h"

/* Gives the installation's lib/sonde by a name that LD_PRELOAD can hold. That list is split at
 * spaces and colons, and has no quoting, so a folder with either is named by a link. The link is
 * left behind, since the program's children may outlive Sonde. The caller frees `*folder`. */
MUST_USE struct error *library_folder_find(char **folder);
