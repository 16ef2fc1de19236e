#include "base/notice.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static atomic_bool progress_on_screen;

static _Thread_local struct buffer *diverted;

struct buffer *notice_divert(struct buffer *lines) {
    struct buffer *earlier = diverted;
    diverted = lines;
    return earlier;
}

static bool (*filter)(void *context, const char *message);
static void *filter_context;

void notice_set_filter(bool (*passes)(void *context, const char *message), void *context) {
    filter = passes;
    filter_context = context;
}

static void erase_progress(void) {
    if (atomic_exchange(&progress_on_screen, false))
        (void)fputs(ERASE_LINE, stderr);
}

void notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = memory_format_list(format, arguments);
    va_end(arguments);
    if (diverted) {
        text_append_printable(diverted, message);
        buffer_append_text(diverted, "\n");
        return;
    }
    if (filter && !filter(filter_context, message))
        return;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_append_text(&line, "sonde: ");
    text_append_printable(&line, message);
    buffer_append_text(&line, "\n");
    erase_progress();
    (void)fputs(buffer_text(&line), stderr);
}

struct progress progress_begin(const char *label) {
    return (struct progress){.label = label, .next_draw_ns = clock_now_ns() + NS_PER_S};
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total) {
    uint64_t now_ns = clock_now_ns();
    if (now_ns < progress->next_draw_ns)
        return;
    progress->next_draw_ns = now_ns + 100 * NS_PER_MS;
    if (diverted || !isatty(STDERR_FILENO))
        return;
    double share = total ? (double)MIN(done, total) / (double)total : 0;
    (void)fprintf(stderr, ERASE_LINE "sonde: %s %3.0f%%", progress->label, 100 * share);
    progress->drawn = true;
    progress_on_screen = true;
}

void progress_end(struct progress *progress) {
    if (progress->drawn)
        erase_progress();
    progress->drawn = false;
}
