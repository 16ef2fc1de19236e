#include "store/packed_column.h"

#include "base/cursor.h"

static uint64_t value_at(struct column_view column, size_t index) {
    const void *field = (const char *)column.first + index * column.stride;
    return column.size == 4 ? *(const uint32_t *)field : *(const uint64_t *)field;
}

void packed_column_encode(struct column_view column, struct buffer *packed) {
    uint64_t least = column.count ? UINT64_MAX : 0, most = 0;
    for (size_t i = 0; i < column.count; i++) {
        uint64_t value = value_at(column, i);
        least = MIN(least, value);
        most = MAX(most, value);
    }
    uint8_t planes = 0;
    for (uint64_t range = most - least; range; range >>= 8)
        planes++;
    packed->size = 0;
    buffer_append(packed, &least, sizeof least);
    buffer_append(packed, &planes, sizeof planes);
    uint8_t *out = buffer_reserve(packed, planes * column.count);
    for (size_t plane = 0; plane < planes; plane++)
        for (size_t i = 0; i < column.count; i++)
            *out++ = (uint8_t)((value_at(column, i) - least) >> 8 * plane);
    packed->size += planes * column.count;
}

/* The case of sample columns, in loops of a fixed length that compilers vectorize. */
static size_t decode_dense(uint32_t *restrict values, const uint8_t *restrict bytes, size_t count,
                           size_t planes, uint32_t least) {
    enum {
        RUN = 64
    };
    size_t done = 0;
    for (; done + RUN <= count; done += RUN) {
        for (size_t i = 0; i < RUN; i++)
            values[done + i] = least;
        for (size_t plane = 0; plane < planes; plane++) {
            const uint8_t *run = bytes + plane * count + done;
            uint32_t shift = 8 * (uint32_t)plane;
            for (size_t i = 0; i < RUN; i++)
                values[done + i] += (uint32_t)run[i] << shift;
        }
    }
    return done;
}

bool packed_column_decode(struct span packed, struct column_view column) {
    struct cursor in = cursor_at(packed, 0);
    uint64_t least = cursor_unsigned(&in, 8);
    size_t planes = cursor_unsigned(&in, 1);
    if (in.failed || planes > column.size || cursor_left(&in) != planes * column.count)
        return false;
    const uint8_t *bytes = packed.bytes + in.offset;
    size_t done = 0;
    if (column.stride == 4)
        done = decode_dense(column.first, bytes, column.count, planes, (uint32_t)least);
    for (size_t i = done; i < column.count; i++) {
        uint64_t value = least;
        for (size_t plane = 0; plane < planes; plane++)
            value += (uint64_t)bytes[plane * column.count + i] << 8 * plane;
        void *field = (char *)column.first + i * column.stride;
        if (column.size == 4)
            *(uint32_t *)field = (uint32_t)value;
        else
            *(uint64_t *)field = value;
    }
    return true;
}
