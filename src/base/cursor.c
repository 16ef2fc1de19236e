#include "base/cursor.h"

#include <string.h>

struct span cursor_bytes(struct cursor *cursor, uint64_t size) {
    if (size > cursor_left(cursor))
        cursor->failed = true;
    if (cursor->failed || !size)
        return (struct span){0};
    struct span span = {cursor->data.bytes + cursor->offset, size};
    cursor->offset += size;
    return span;
}

uint64_t cursor_unsigned(struct cursor *cursor, size_t size) {
    struct span span = cursor_bytes(cursor, size);
    uint64_t value = 0;
    if (span.size == 4) {
        memcpy(&value, span.bytes, 4);
        return value;
    }
    for (size_t i = 0; i < span.size; i++)
        value |= (uint64_t)span.bytes[i] << 8 * i;
    return value;
}

static int64_t extend_sign(uint64_t value, size_t bits) {
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

int64_t cursor_signed(struct cursor *cursor, size_t size) {
    return extend_sign(cursor_unsigned(cursor, size), 8 * size);
}

uint64_t cursor_long_uleb(struct cursor *cursor) {
    uint64_t value = 0;
    for (size_t used = 0; used < cursor_left(cursor) && used < 10; used++) {
        uint8_t byte = cursor->data.bytes[cursor->offset + used];
        value |= (uint64_t)(byte & 0x7f) << 7 * used;
        if (byte < 0x80) {
            cursor->offset += used + 1;
            return value;
        }
    }
    cursor->failed = true;
    return 0;
}

int64_t cursor_sleb(struct cursor *cursor) {
    size_t start = cursor->offset;
    uint64_t value = cursor_uleb(cursor);
    return extend_sign(value, 7 * (cursor->offset - start));
}

const char *cursor_string(struct cursor *cursor) {
    size_t left = cursor_left(cursor);
    const char *text = left ? (const char *)cursor->data.bytes + cursor->offset : "";
    cursor_bytes(cursor, strnlen(text, left) + 1);
    return cursor->failed ? "" : text;
}

struct span cursor_span(struct cursor *cursor) {
    return cursor_bytes(cursor, cursor_uleb(cursor));
}
