/* Makes printable text fit a width, giving up what matters least. */
#pragma once

#include "base/buffer.h"
#include "profile/column.h"

/* Appends at most `width` columns. A function loses its template arguments (innermost first), then
 * its parameters, then its outer scopes. A path loses its start, and other text its end. */
void shorten_append(struct buffer *out, const char *text, enum column_type type, size_t width,
                    const char *ellipsis);
