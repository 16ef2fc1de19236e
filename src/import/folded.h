/* Folded stacks: lines of `root;...;leaf COUNT`, as flame graph tools read and write them. */
#pragma once

#include "import/import.h"

extern const struct import_format folded_format;
