/* What Sonde says on stderr. Safe to call from any thread. */
#pragma once

#include "base/macros.h"

/* Prints "sonde: MESSAGE" and a newline, with control characters made printable. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* From now on, this thread's notices are appended to `lines`, each with a newline and without the
 * prefix, and it shows no progress. NULL ends that. Returns the earlier value. */
struct buffer;
struct buffer *notice_divert(struct buffer *lines);

/* From now on, a notice is printed only if `passes` says so. NULL ends that. Call it while no other
 * thread runs. */
void notice_set_filter(bool (*passes)(void *context, const char *message), void *context);

/* Shows how far long work has come, on a terminal and only once the work has lasted a second.
 * An update is cheap enough to call a few thousand times a second. */
struct progress {
    const char *label;
    uint64_t next_draw_ns;
    bool drawn;
};
struct progress progress_begin(const char *label);
void progress_update(struct progress *progress, uint64_t done, uint64_t total);
/* Erases the line. Suits CLEANUP. */
void progress_end(struct progress *progress);
