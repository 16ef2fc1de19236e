/* The passphrase, of which a file keeps the Argon2id hash. The file is read at each use, since all
 * of a user's servers share it. */
#pragma once

#include "base/error.h"

/* Deletes the file if asked to, and refuses a damaged one. */
MUST_USE struct error *passphrase_prepare(const char *path, bool reset);

bool passphrase_exists(const char *path);
/* One that is too short or too long is an ERROR_USAGE. */
MUST_USE struct error *passphrase_set(const char *path, const char *passphrase);
bool passphrase_matches(const char *path, const char *passphrase);
