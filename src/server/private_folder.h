/* The folder in which the server keeps its secrets from one start to the next. */
#pragma once

#include "base/error.h"

/* Creates it if need be, and refuses one that others can enter. The caller frees `*path`. */
MUST_USE struct error *private_folder_find(char **path);

/* Replaces a file as a whole, so that a server which starts meanwhile never reads half of it. */
MUST_USE struct error *private_folder_write(const char *path, const char *text);
