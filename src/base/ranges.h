/* Sets of numbers as people write them: "0-3,8". */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

bool ranges_are_valid(const char *text);
bool ranges_contain(const char *text, uint32_t number);

struct range {
    uint32_t first, last;
};
typedef VECTOR(struct range) range_vector;

/* Reads one range, and returns the rest of the text; or NULL at its end. */
const char *ranges_next(const char *text, struct range *range);

/* Numbers must be added in rising order. They may repeat. */
void ranges_add(range_vector *ranges, uint32_t first, uint32_t last);
uint64_t ranges_count(const range_vector *ranges);
/* Past `limit` ranges, the rest is only counted. */
void ranges_append(struct buffer *out, const range_vector *ranges, size_t limit);
