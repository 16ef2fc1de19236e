/* A column of numbers as byte planes, which zstd shrinks well and which decode quickly: the least
 * value (8 bytes), the number of planes (1 byte), then the lowest byte of every value less that
 * least one, then every next byte, and so on. */
#pragma once

#include "base/buffer.h"

/* The numbers are `count` fields of `size` bytes (4 or 8), `stride` bytes apart. */
struct column_view {
    void *first;
    size_t count, size, stride;
};

/* Replaces the content of `packed`. */
void packed_column_encode(struct column_view column, struct buffer *packed);
/* False if the bytes are not such a column of this length. */
MUST_USE bool packed_column_decode(struct span packed, struct column_view column);
