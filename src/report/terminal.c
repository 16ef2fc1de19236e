#include "report/terminal.h"

#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define NARROWEST_TERMINAL 40
#define WIDEST_TERMINAL 1000
#define USUAL_TERMINAL 80

static bool locale_is_utf8(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return strcasestr(value, "UTF-8") || strcasestr(value, "UTF8");
    }
    return false;
}

struct report_style report_style_detect(FILE *stream) {
    bool is_terminal = isatty(fileno(stream));
    const char *no_color = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize size = {0};
    if (width <= 0 && is_terminal)
        width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                             : USUAL_TERMINAL;
    return (struct report_style){
        .width = width > 0 ? (unsigned)MIN(MAX(width, NARROWEST_TERMINAL), WIDEST_TERMINAL) : 0,
        .color = is_terminal && !(no_color && *no_color) && !(kind && strcmp(kind, "dumb") == 0),
        .unicode = locale_is_utf8(),
    };
}

const struct glyphs *terminal_glyphs(const struct report_style *style) {
    static const struct glyphs unicode = {"…", "─", "├ ", "└ ", "│ ", "✓", "!", "•"};
    static const struct glyphs ascii = {"...", "-", "+ ", "` ", "| ", "+", "!", "*"};
    return style->unicode ? &unicode : &ascii;
}

/* Widths must not depend on which locales are installed or set. */
static locale_t utf8_locale;

static void load_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Returns the character's length in bytes. */
static size_t measure_character(const char *text, size_t *width) {
    uint32_t code_point = 0;
    size_t length = (unsigned char)*text < 0x80 ? 0 : text_decode(text, &code_point);
    *width = 1;
    if (!length)
        return 1;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    int columns = wcwidth((wchar_t)code_point);
    uselocale(previous);
    if (columns >= 0)
        *width = (size_t)columns;
    return length;
}

size_t terminal_width(const char *text) {
    size_t total = 0;
    for (size_t width = 0; *text; total += width)
        text += measure_character(text, &width);
    return total;
}

size_t terminal_prefix(const char *text, size_t width) {
    size_t size = 0;
    while (text[size]) {
        size_t character_width = 0;
        size_t length = measure_character(text + size, &character_width);
        if (character_width > width)
            break;
        width -= character_width;
        size += length;
    }
    return size;
}

static void append_inked(struct buffer *out, const struct report_style *style, enum ink ink,
                         const char *text, size_t size) {
    static const char *const codes[] = {
        [INK_BOLD] = "\033[1m",    [INK_DIM] = "\033[2m",    [INK_RED] = "\033[31m",
        [INK_YELLOW] = "\033[33m", [INK_GREEN] = "\033[32m", [INK_CYAN] = "\033[36m",
    };
    bool inked = style->color && ink != INK_PLAIN && size;
    if (inked)
        buffer_append_text(out, codes[ink]);
    buffer_append(out, text, size);
    if (inked)
        buffer_append_text(out, "\033[0m");
}

void terminal_append(struct buffer *out, const struct report_style *style, enum ink ink,
                     const char *text) {
    append_inked(out, style, ink, text, strlen(text));
}

void terminal_repeat(struct buffer *out, const char *text, size_t count) {
    while (count--)
        buffer_append_text(out, text);
}

void terminal_append_bar(struct buffer *out, const struct report_style *style, enum ink ink,
                         double fraction, size_t width) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = (size_t)(MIN(fraction, 1) * (double)width * 16 + 1) / 2;
    if (!style->unicode)
        length = (length + 4) / 8 * 8;
    CLEANUP(buffer_deinit) struct buffer bar = {0};
    terminal_repeat(&bar, style->unicode ? "█" : "#", length / 8);
    buffer_append_text(&bar, eighths[length % 8]);
    terminal_append(out, style, ink, buffer_text(&bar));
    terminal_repeat(out, " ", width - (length + 7) / 8);
}

void terminal_append_wrapped(struct buffer *out, const struct report_style *style, enum ink ink,
                             size_t indent, const char *text) {
    size_t room = style->width > indent + 2 ? style->width - indent : SIZE_MAX;
    for (;;) {
        size_t size = terminal_prefix(text, room);
        const char *space = text[size] ? memrchr(text, ' ', size + 1) : NULL;
        if (space && space != text)
            size = (size_t)(space - text);
        append_inked(out, style, ink, text, size);
        buffer_append_text(out, "\n");
        text += size + strspn(text + size, " ");
        if (!*text)
            return;
        terminal_repeat(out, " ", indent);
    }
}
