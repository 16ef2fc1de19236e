/* Measuring, colouring and wrapping text. All text given here is printable UTF-8 already. */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_RED,
    INK_YELLOW,
    INK_GREEN,
    INK_CYAN,
};

struct glyphs {
    const char *ellipsis;
    const char *rule;
    const char *branch, *last_branch, *trunk; /* two columns each */
    const char *good, *bad, *bullet;          /* one column each */
};
const struct glyphs *terminal_glyphs(const struct report_style *style);

/* In columns. */
size_t terminal_width(const char *text);
/* The number of bytes at the start of `text` that take at most `width` columns. */
size_t terminal_prefix(const char *text, size_t width);

void terminal_append(struct buffer *out, const struct report_style *style, enum ink ink,
                     const char *text);
void terminal_repeat(struct buffer *out, const char *text, size_t count);
/* Takes exactly `width` columns. */
void terminal_append_bar(struct buffer *out, const struct report_style *style, enum ink ink,
                         double fraction, size_t width);
/* Continues a line that has `indent` columns so far, breaks between words, and ends the line. */
void terminal_append_wrapped(struct buffer *out, const struct report_style *style, enum ink ink,
                             size_t indent, const char *text);
