/* Text that came from the user or the profiled program. */
#pragma once

#include "base/buffer.h"

#include <string.h>

static inline bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/* Reads one UTF-8 character and returns its length, or 0 if the bytes are not valid UTF-8. */
size_t text_decode(const char *text, uint32_t *code_point);

/* Appends `text` as valid UTF-8 that cannot drive a terminal: control characters (tab and newline
 * too), direction overrides and invalid bytes become \xNN. */
void text_append_printable(struct buffer *out, const char *text);

/* Appends `word` so that a shell reads it back as one word, with quotes only where it needs them.
 */
void text_append_shell_word(struct buffer *out, const char *word);

/* Likewise for words that end with NULL, with a space between them. */
void text_append_command(struct buffer *out, char *const *words);
/* Undoes that. */
struct arena;
char **text_split_command(struct arena *arena, const char *line);

/* The same on every machine. */
uint64_t text_hash(const char *text);

/* Two lower-case digits for each byte. */
void text_append_hex(struct buffer *out, struct span bytes);

/* Appends printable text as a JSON string. */
void text_append_json(struct buffer *out, const char *text);

/* printf would take most of the time of a long report or export. */
static inline void text_append_digits(struct buffer *out, uint64_t number, unsigned base,
                                      size_t least) {
    char digits[20];
    size_t start = sizeof(digits);
    for (; number || sizeof(digits) - start < least; number /= base)
        digits[--start] = "0123456789abcdef"[number % base];
    buffer_append(out, digits + start, sizeof(digits) - start);
}

/* Such as "512 B" or "1.5 MiB". */
struct short_text {
    char text[16];
};
struct short_text text_of_bytes(uint64_t bytes);
