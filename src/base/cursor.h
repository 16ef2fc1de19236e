/* The bounds-checked reader of all binary input, which is little-endian. A read past the end gives
 * zero or an empty value, sets `failed` and leaves `offset` at the fault; later reads fail too. So
 * a parser reads a whole record and then checks once. */
#pragma once

#include "base/macros.h"

struct cursor {
    struct span data;
    size_t offset;
    bool failed;
};

static inline struct cursor cursor_at(struct span data, uint64_t offset) {
    bool outside = offset > data.size;
    return (struct cursor){data, outside ? data.size : offset, outside};
}

static inline size_t cursor_left(const struct cursor *cursor) {
    return cursor->failed ? 0 : cursor->data.size - cursor->offset;
}

struct span cursor_bytes(struct cursor *cursor, uint64_t size);
/* `size` is 1 to 8. */
uint64_t cursor_unsigned(struct cursor *cursor, size_t size);
int64_t cursor_signed(struct cursor *cursor, size_t size);
uint64_t cursor_long_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* Points into the data. */
const char *cursor_string(struct cursor *cursor);
/* A size, then that many bytes. */
struct span cursor_span(struct cursor *cursor);

static inline uint64_t cursor_uleb(struct cursor *cursor) {
    if (cursor_left(cursor) && cursor->data.bytes[cursor->offset] < 0x80)
        return cursor->data.bytes[cursor->offset++];
    return cursor_long_uleb(cursor);
}
