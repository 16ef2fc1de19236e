#include "server/runs_output.h"

#include "base/text.h"

#include <string.h>

#define NOTICE_PREFIX "sonde: "

enum {
    LONGEST_ESCAPE = 32,
    LONGEST_CHARACTER = 4
};

void run_output_deinit(struct run_output *output) {
    buffer_deinit(&output->kept);
}

void run_output_append(struct run_output *output, struct span bytes) {
    struct buffer *kept = &output->kept;
    buffer_append(kept, bytes.bytes, bytes.size);
    if (kept->size < (size_t)2 * RUN_OUTPUT_KEPT_BYTES)
        return;
    size_t excess = kept->size - RUN_OUTPUT_KEPT_BYTES;
    memmove(kept->bytes, kept->bytes + excess, RUN_OUTPUT_KEPT_BYTES);
    kept->size = RUN_OUTPUT_KEPT_BYTES;
    output->dropped_bytes += excess;
}

/* Of a terminal's sequence for a colour or a cursor movement; 0 if `text` starts with none. */
static size_t escape_length(const char *text) {
    if (text[0] != '\033' || text[1] != '[')
        return 0;
    size_t length = 2 + strspn(text + 2, "0123456789;:?");
    return text[length] >= '@' && text[length] <= '~' ? length + 1 : 0;
}

static bool is_cut_short(const char *text, size_t size) {
    uint32_t code_point;
    if (*text == '\033')
        return size < LONGEST_ESCAPE && strspn(text + 1, "[0123456789;:?") == size - 1;
    return size < LONGEST_CHARACTER && (uint8_t)*text >= 0xc0 && !text_decode(text, &code_point);
}

/* `text` has a zero at `size`, and may have more before. Returns the number of bytes taken. */
static size_t append_lines(struct buffer *out, const char *text, size_t size, bool is_complete) {
    size_t taken = 0;
    while (taken < size && (is_complete || !is_cut_short(text + taken, size - taken))) {
        const char *next = text + taken;
        size_t length = escape_length(next);
        if (!length) {
            uint32_t code_point;
            char character[LONGEST_CHARACTER + 1] = {0};
            length = text_decode(next, &code_point);
            length = MAX(length, 1);
            memcpy(character, next, length);
            if (!*next)
                buffer_append_text(out, "\\x00");
            else if (strchr("\n\r\t", *next))
                buffer_append_text(out, character);
            else
                text_append_printable(out, character);
        }
        taken += length;
    }
    return taken;
}

json_t *run_output_text(const char *text) {
    CLEANUP(buffer_deinit) struct buffer lines = {0};
    append_lines(&lines, text, strlen(text), true);
    return json_string(buffer_text(&lines));
}

json_t *run_output_read(struct run_output *output, uint64_t offset, bool is_complete) {
    uint64_t end = output->dropped_bytes + output->kept.size;
    uint64_t oldest = end - MIN(end, RUN_OUTPUT_KEPT_BYTES);
    uint64_t from = MIN(MAX(offset, oldest), end);
    CLEANUP(buffer_deinit) struct buffer lines = {0};
    const char *text = buffer_text(&output->kept) + (from - output->dropped_bytes);
    uint64_t next = from + append_lines(&lines, text, end - from, is_complete);
    return json_pack("{ss sI sI}", "text", buffer_text(&lines), "from", (json_int_t)from, "next",
                     (json_int_t)next);
}

char *run_output_last_notice(struct run_output *output) {
    const char *last = NULL;
    for (const char *rest = buffer_text(&output->kept); (rest = strstr(rest, NOTICE_PREFIX));)
        last = rest += strlen(NOTICE_PREFIX);
    return last ? memory_format("%.*s", (int)strcspn(last, "\n"), last) : NULL;
}
