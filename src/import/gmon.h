/* gmon.out as a result: samples without stacks, and counts of calls. */
#pragma once

#include "import/import.h"

extern const struct import_format gmon_format;
