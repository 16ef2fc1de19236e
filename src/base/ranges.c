#include "base/ranges.h"

#include <inttypes.h>
#include <string.h>

/* These return the rest of the text, or NULL. */
static const char *parse_number(const char *text, uint32_t *number) {
    size_t digits = strspn(text, "0123456789");
    *number = (uint32_t)strtoul(text, NULL, 10);
    return digits && digits < 10 ? text + digits : NULL;
}

static const char *parse_range(const char *text, struct range *range) {
    text = parse_number(text, &range->first);
    range->last = range->first;
    if (text && *text == '-')
        text = parse_number(text + 1, &range->last);
    return range->first <= range->last ? text : NULL;
}

bool ranges_are_valid(const char *text) {
    for (struct range range; (text = parse_range(text, &range)); text++)
        if (*text != ',')
            return !*text;
    return false;
}

const char *ranges_next(const char *text, struct range *range) {
    return parse_range(text + (*text == ','), range);
}

bool ranges_contain(const char *text, uint32_t number) {
    for (struct range range; (text = ranges_next(text, &range));)
        if (number >= range.first && number <= range.last)
            return true;
    return false;
}

void ranges_add(range_vector *ranges, uint32_t first, uint32_t last) {
    if (ranges->count && first <= (uint64_t)vector_last(ranges)->last + 1)
        vector_last(ranges)->last = MAX(vector_last(ranges)->last, last);
    else
        vector_push(ranges, (struct range){first, last});
}

static uint64_t count_from(const range_vector *ranges, size_t index) {
    uint64_t count = 0;
    for (; index < ranges->count; index++)
        count += (uint64_t)ranges->items[index].last - ranges->items[index].first + 1;
    return count;
}

uint64_t ranges_count(const range_vector *ranges) {
    return count_from(ranges, 0);
}

void ranges_append(struct buffer *out, const range_vector *ranges, size_t limit) {
    for (size_t i = 0; i < MIN(ranges->count, limit); i++) {
        const struct range *range = &ranges->items[i];
        buffer_format(out, "%s%" PRIu32, i ? "," : "", range->first);
        if (range->last > range->first)
            buffer_format(out, "-%" PRIu32, range->last);
    }
    if (ranges->count > limit)
        buffer_format(out, " and %" PRIu64 " more", count_from(ranges, limit));
}
