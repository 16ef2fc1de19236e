/* What the ITT library needs beyond the hooks of sonde.h. These do nothing without a collector. */
#pragma once

#include "wire/stream.h"

/* `name` may be NULL where the kind has none. With `is_lasting`, the text at that address never
 * changes, and need not be compared again. Operands that the kind does not have are ignored. */
void sonde_runtime_annotate(enum stream_kind kind, const char *name, bool is_lasting,
                            uint64_t first, uint64_t second);
