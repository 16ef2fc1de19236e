#include "view/json.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

void json_put_key(struct buffer *json, const char *key) {
    if (json->size && !strchr("{[:", json->bytes[json->size - 1]))
        buffer_append_text(json, ",");
    if (!key)
        return;
    buffer_append_text(json, "\"");
    buffer_append_text(json, key);
    buffer_append_text(json, "\":");
}

void json_open(struct buffer *json, const char *key, char bracket) {
    json_put_key(json, key);
    buffer_append(json, &bracket, 1);
}

void json_close(struct buffer *json, char bracket) {
    buffer_append(json, &bracket, 1);
}

char *json_cut_text(const char *text, size_t limit) {
    if (strnlen(text, limit + 1) <= limit)
        return memory_copy_string(text);
    while (limit && ((uint8_t)text[limit] & 0xc0) == 0x80)
        limit--;
    return memory_format("%.*s…", (int)limit, text);
}

void json_put_cut_text(struct buffer *json, const char *key, const char *text, size_t limit) {
    AUTO_FREE char *cut = json_cut_text(text, limit);
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_append_printable(&printable, cut);
    json_put_key(json, key);
    text_append_json(json, buffer_text(&printable));
}

void json_put_text(struct buffer *json, const char *key, const char *text) {
    json_put_cut_text(json, key, text, JSON_TEXT_LIMIT);
}

void json_put_integer(struct buffer *json, const char *key, int64_t number) {
    json_put_key(json, key);
    if (number < 0)
        buffer_append_text(json, "-");
    text_append_digits(json, number < 0 ? -(uint64_t)number : (uint64_t)number, 10, 1);
}

void json_put_seconds(struct buffer *json, const char *key, uint64_t time_ns) {
    json_put_key(json, key);
    text_append_digits(json, time_ns / NS_PER_S, 10, 1);
    uint64_t fraction = time_ns % NS_PER_S;
    if (!fraction)
        return;
    size_t digits = 9;
    for (; fraction % 10 == 0; fraction /= 10)
        digits--;
    buffer_append_text(json, ".");
    text_append_digits(json, fraction, 10, digits);
}

void json_put_amount(struct buffer *json, const char *key, enum measure_id measure,
                     uint64_t amount) {
    if (measure_table[measure].unit == UNIT_TIME)
        json_put_seconds(json, key, amount);
    else
        json_put_integer(json, key, (int64_t)amount);
}

void json_put_unit(struct buffer *json, enum measure_id measure) {
    static const char *const units[] = {
        [UNIT_TIME] = "seconds", [UNIT_BYTES] = "bytes", [UNIT_EVENTS] = "events"};
    json_put_text(json, "unit", units[measure_table[measure].unit]);
}

void json_put_flag(struct buffer *json, const char *key, bool flag) {
    json_put_key(json, key);
    buffer_append_text(json, flag ? "true" : "false");
}

void json_put_null(struct buffer *json, const char *key) {
    json_put_key(json, key);
    buffer_append_text(json, "null");
}
