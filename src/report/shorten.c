#include "report/shorten.h"

#include "base/text.h"
#include "report/terminal.h"

#include <string.h>

#define DEEPEST_KEPT_ARGUMENTS 3
#define SHORTEST_SCOPE_TAIL 8 /* with its "::"; less of a scope tells nothing */

/* The length of a name such as "operator<<" at `text`, whose brackets open nothing; or 0. */
static size_t operator_length(const char *text) {
    static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                          "<=",  ">=",  "->",  "()",  "<",  ">"};
    size_t length = strlen("operator");
    if (strncmp(text, "operator", length) != 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (text_starts_with(text + length, symbols[i]))
            return length + strlen(symbols[i]);
    return 0;
}

/* Replaces what lies within more than `kept_depth` pairs of brackets. */
static void collapse(struct buffer *name, const char brackets[2], size_t kept_depth,
                     const char *ellipsis) {
    struct buffer result = {0};
    size_t depth = 0;
    for (const char *next = buffer_text(name); *next;) {
        size_t length = MAX(operator_length(next), 1);
        if (*next == brackets[1] && depth)
            depth--;
        if (depth <= kept_depth)
            buffer_append(&result, next, length);
        if (*next == brackets[0] && depth++ == kept_depth && next[1] != brackets[1])
            buffer_append_text(&result, ellipsis);
        next += length;
    }
    buffer_deinit(name);
    *name = result;
}

/* The first "::" outside brackets, or NULL. */
static const char *end_of_scope(const char *name) {
    size_t depth = 0;
    for (const char *next = name; *next; next += MAX(operator_length(next), 1)) {
        if (strchr("<({", *next))
            depth++;
        else if (strchr(">)}", *next) && depth)
            depth--;
        else if (!depth && next[0] == ':' && next[1] == ':')
            return next;
    }
    return NULL;
}

static void cut_end(struct buffer *out, const char *text, size_t width, const char *ellipsis) {
    if (!text[terminal_prefix(text, width)]) {
        buffer_append_text(out, text);
    } else if (width >= terminal_width(ellipsis)) {
        buffer_append(out, text, terminal_prefix(text, width - terminal_width(ellipsis)));
        buffer_append_text(out, ellipsis);
    }
}

static void cut_start(struct buffer *out, const char *text, size_t width, const char *ellipsis) {
    if (width < terminal_width(ellipsis))
        return;
    size_t excess = terminal_width(text) - (width - terminal_width(ellipsis));
    const char *rest = text + terminal_prefix(text, excess);
    if (terminal_width(rest) + terminal_width(ellipsis) > width)
        rest = text + terminal_prefix(text, excess + 1);
    buffer_append_text(out, ellipsis);
    buffer_append_text(out, rest);
}

static void shorten_function(struct buffer *out, const char *text, size_t width,
                             const char *ellipsis) {
    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_append_text(&name, text);
    for (size_t depth = DEEPEST_KEPT_ARGUMENTS + 1;
         depth-- && terminal_width(buffer_text(&name)) > width;)
        collapse(&name, "<>", depth, ellipsis);
    if (terminal_width(buffer_text(&name)) > width)
        collapse(&name, "()", 0, ellipsis);

    const char *whole = buffer_text(&name);
    const char *rest = whole;
    size_t mark_width = terminal_width(ellipsis);
    while (rest[terminal_prefix(rest, rest == whole ? width : width - mark_width)]) {
        const char *separator = end_of_scope(rest);
        if (!separator || width <= 2 * mark_width)
            break;
        rest = separator + 2;
    }
    /* A bare "build" or "run" could be of any class, so the end of a plain scope is kept. */
    if (rest != whole && !end_of_scope(rest) && !strpbrk(whole, "<{") &&
        terminal_width(rest) + mark_width + SHORTEST_SCOPE_TAIL <= width) {
        cut_start(out, whole, width, ellipsis);
        return;
    }
    if (rest != whole) {
        buffer_append_text(out, ellipsis);
        width -= mark_width;
    }
    cut_end(out, rest, width, ellipsis);
}

void shorten_append(struct buffer *out, const char *text, enum column_type type, size_t width,
                    const char *ellipsis) {
    if (!text[terminal_prefix(text, width)])
        buffer_append_text(out, text);
    else if (type == COLUMN_FUNCTION)
        shorten_function(out, text, width, ellipsis);
    else if (type == COLUMN_PATH)
        cut_start(out, text, width, ellipsis);
    else
        cut_end(out, text, width, ellipsis);
}
