#include "store/packed_column.h"

#include "base/cursor.h"

#define RUN 64 /* compilers vectorize loops of a fixed length */

static uint64_t value_at(struct column_view column, size_t index) {
    const void *field = (const char *)column.first + index * column.stride;
    return column.size == 4 ? *(const uint32_t *)field : *(const uint64_t *)field;
}

static void set_value(struct column_view column, size_t index, uint64_t value) {
    void *field = (char *)column.first + index * column.stride;
    if (column.size == 4)
        *(uint32_t *)field = (uint32_t)value;
    else
        *(uint64_t *)field = value;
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

/* Decodes whole runs of a column with at most four planes, and returns how many values that was. */
static size_t decode_runs(struct column_view column, const uint8_t *bytes, size_t planes,
                          uint64_t least) {
    static const uint8_t zeros[RUN];
    size_t done = 0;
    for (; done + RUN <= column.count; done += RUN) {
        uint32_t offsets[RUN];
        const uint8_t *top = planes ? bytes + (planes - 1) * column.count + done : zeros;
        for (size_t i = 0; i < RUN; i++)
            offsets[i] = top[i];
        for (size_t plane = MAX(planes, 1) - 1; plane--;) {
            const uint8_t *run = bytes + plane * column.count + done;
            for (size_t i = 0; i < RUN; i++)
                offsets[i] = offsets[i] << 8 | run[i];
        }
        if (column.stride == sizeof(uint32_t)) {
            uint32_t *values = (uint32_t *)column.first + done;
            for (size_t i = 0; i < RUN; i++)
                values[i] = (uint32_t)least + offsets[i];
        } else {
            for (size_t i = 0; i < RUN; i++)
                set_value(column, done + i, least + offsets[i]);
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
    size_t done = planes <= sizeof(uint32_t) ? decode_runs(column, bytes, planes, least) : 0;
    for (size_t i = done; i < column.count; i++) {
        uint64_t value = least;
        for (size_t plane = 0; plane < planes; plane++)
            value += (uint64_t)bytes[plane * column.count + i] << 8 * plane;
        set_value(column, i, value);
    }
    return true;
}
