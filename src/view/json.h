/* Writes JSON straight into a buffer, with the commas that it needs. `key` is NULL in an array. */
#pragma once

#include "base/buffer.h"
#include "profile/measure.h"

/* Longer text is cut, and ends in an ellipsis. Escapes can make it five times as long. */
#define JSON_TEXT_LIMIT 2048

/* For a value that the caller writes itself. */
void json_put_key(struct buffer *json, const char *key);
/* The bracket is { or [, and } or ]. */
void json_open(struct buffer *json, const char *key, char bracket);
void json_close(struct buffer *json, char bracket);

void json_put_text(struct buffer *json, const char *key, const char *text);
void json_put_cut_text(struct buffer *json, const char *key, const char *text, size_t limit);
void json_put_integer(struct buffer *json, const char *key, int64_t number);
void json_put_seconds(struct buffer *json, const char *key, uint64_t time_ns);
/* Seconds, bytes or events. */
void json_put_amount(struct buffer *json, const char *key, enum measure_id measure,
                     uint64_t amount);
void json_put_unit(struct buffer *json, enum measure_id measure);
void json_put_flag(struct buffer *json, const char *key, bool flag);
void json_put_null(struct buffer *json, const char *key);

/* A copy that is at most an ellipsis longer than `limit` bytes. The caller frees it. */
NEVER_NULL char *json_cut_text(const char *text, size_t limit);

/* A track's bins are a string, with a character for each one's share from 0 to 1. None needs an
 * escape. */
#define JSON_SHARE_ZERO '('
#define JSON_SHARE_STEPS 50
static inline uint8_t json_share_character(double share) {
    return (uint8_t)(JSON_SHARE_ZERO + MIN(share, 1) * JSON_SHARE_STEPS + 0.5);
}
