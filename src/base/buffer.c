#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_LEB = 10
};

void buffer_deinit(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

uint8_t *buffer_reserve(struct buffer *buffer, size_t extra) {
    if (!buffer->bytes || extra > buffer->capacity - buffer->size) {
        buffer->capacity = MAX(buffer->size + extra, buffer->capacity * 2 + 64);
        buffer->bytes = memory_resize(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size)
        memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

void buffer_append_text(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

char *buffer_text(struct buffer *buffer) {
    *buffer_reserve(buffer, 1) = 0;
    return (char *)buffer->bytes;
}

void buffer_put_long_uleb(struct buffer *buffer, uint64_t value) {
    uint8_t *out = buffer_reserve(buffer, LONGEST_LEB);
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    buffer->size = (size_t)(out - buffer->bytes);
}

void buffer_put_sleb(struct buffer *buffer, int64_t value) {
    uint8_t *out = buffer_reserve(buffer, LONGEST_LEB);
    for (; value < -64 || value >= 64; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)(value & 0x7f);
    buffer->size = (size_t)(out - buffer->bytes);
}

void buffer_put_string(struct buffer *buffer, const char *text) {
    text = text ? text : "";
    buffer_append(buffer, text, strlen(text) + 1);
}

void buffer_put_span(struct buffer *buffer, struct span span) {
    buffer_put_uleb(buffer, span.size);
    buffer_append(buffer, span.bytes, span.size);
}
