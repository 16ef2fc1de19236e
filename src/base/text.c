#include "base/text.h"

#include "base/arena.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

size_t text_decode(const char *text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *code_point = value;
    return length;
}

static bool is_control(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

void text_append_printable(struct buffer *out, const char *text) {
    const char *clean = text;
    while (*text) {
        uint32_t code_point;
        size_t length = text_decode(text, &code_point);
        if (length && !is_control(code_point)) {
            text += length;
            continue;
        }
        /* The rest of a multi-byte control is invalid by itself, and is escaped in turn. */
        buffer_append(out, clean, (size_t)(text - clean));
        buffer_format(out, "\\x%02x", (uint8_t)*text);
        clean = ++text;
    }
    buffer_append(out, clean, (size_t)(text - clean));
}

void text_append_shell_word(struct buffer *out, const char *word) {
    bool plain = *word;
    for (const char *c = word; *c; c++)
        plain &= (uint8_t)*c < 0x80 && (isalnum((uint8_t)*c) || strchr("_-+=:,./@%", *c));
    if (plain) {
        buffer_append_text(out, word);
        return;
    }
    buffer_append_text(out, "'");
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            buffer_append_text(out, "'\\''");
        else
            buffer_append(out, c, 1);
    }
    buffer_append_text(out, "'");
}

void text_append_command(struct buffer *out, char *const *words) {
    for (char *const *word = words; *word; word++) {
        buffer_append_text(out, word == words ? "" : " ");
        text_append_shell_word(out, *word);
    }
}

char **text_split_command(struct arena *arena, const char *line) {
    char **words = arena_allocate(arena, (strlen(line) + 1) * sizeof *words);
    char *end = arena_copy_string(arena, line);
    for (char **word = words; *line; line += *line == ' ') {
        *word++ = end;
        for (bool is_quoted = false; *line && (is_quoted || *line != ' '); line++) {
            if (*line == '\'') {
                is_quoted = !is_quoted;
                continue;
            }
            line += !is_quoted && *line == '\\' && line[1];
            *end++ = *line;
        }
        *end++ = 0;
    }
    return words;
}

void text_append_hex(struct buffer *out, struct span bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        buffer_format(out, "%02x", bytes.bytes[i]);
}

void text_append_json(struct buffer *out, const char *text) {
    buffer_append_text(out, "\"");
    for (const char *special; (special = strpbrk(text, "\"\\")); text = special + 1) {
        buffer_append(out, text, (size_t)(special - text));
        buffer_append_text(out, *special == '"' ? "\\\"" : "\\\\");
    }
    buffer_append_text(out, text);
    buffer_append_text(out, "\"");
}

struct short_text text_of_bytes(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = bytes ? (size_t)(63 - __builtin_clzll(bytes)) / 10 : 0;
    uint64_t scale = UINT64_C(1) << 10 * unit;
    struct short_text shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", bytes % scale ? 1 : 0,
             (double)bytes / (double)scale, units[unit]);
    return shown;
}

uint64_t text_hash(const char *text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    return hash;
}
