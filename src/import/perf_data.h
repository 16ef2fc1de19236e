/* What `perf record` writes. Its records are played to the collector's own tracker and unwinder. */
#pragma once

#include "import/import.h"

extern const struct import_format perf_data_format;
