/* Cells as programs get them, which is alike in CSV and JSON. */
#pragma once

#include "base/buffer.h"
#include "profile/column.h"

/* Deeper rows are indented no further, or a deep stack would take quadratic room. */
#define CELL_INDENT_LIMIT 200

/* Appends printable UTF-8: bare seconds, 0x addresses, and nothing for a blank. */
void cell_format(struct buffer *out, const struct column *column, union cell cell, uint32_t depth);
