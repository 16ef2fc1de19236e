/* Bytes or text that grow at the end. A zeroed buffer is empty. base/cursor.h reads them back. */
#pragma once

#include "base/memory.h"

struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

void buffer_deinit(struct buffer *buffer);

/* Makes room for `extra` more bytes and returns where they go. The size stays as it is. */
NEVER_NULL uint8_t *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
/* Without the terminating zero. */
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The content as a string, valid until the buffer changes. */
NEVER_NULL char *buffer_text(struct buffer *buffer);

void buffer_put_long_uleb(struct buffer *buffer, uint64_t value);
static inline void buffer_put_uleb(struct buffer *buffer, uint64_t value) {
    if (value < 0x80 && buffer->size < buffer->capacity)
        buffer->bytes[buffer->size++] = (uint8_t)value;
    else
        buffer_put_long_uleb(buffer, value);
}
void buffer_put_sleb(struct buffer *buffer, int64_t value);
/* With the terminating zero. NULL is written as the empty string. */
void buffer_put_string(struct buffer *buffer, const char *text);
/* The size, then the bytes. */
void buffer_put_span(struct buffer *buffer, struct span span);

static inline struct span buffer_span(const struct buffer *buffer) {
    return (struct span){buffer->bytes, buffer->size};
}
