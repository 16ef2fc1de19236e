/* Intel's tools keep their results in formats that are not published, so only their names tell
 * them. Each check gives an error that says so, or NULL for anything else. */
#pragma once

#include "base/error.h"

MUST_USE struct error *closed_formats_check_file(const char *path);
MUST_USE struct error *closed_formats_check_directory(const char *path);
