/* The files to import, as bytes in memory. */
#pragma once

#include "import/import.h"

typedef VECTOR(struct import_file) input_vector;

void input_deinit(input_vector *files);

/* Maps a file, which is not empty. What comes from a pipe goes to a temporary file first. */
MUST_USE struct error *input_add(input_vector *files, const char *path);
