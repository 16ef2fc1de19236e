/* Whether a second run of a program will find the same standard input as the first. */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

struct input_watch {
    off_t offset;      /* of a file that can be rewound; else -1 */
    int events;        /* inotify's descriptor, or -1 */
    int waiting_bytes; /* that could be read at the start */
};

/* Before the first run. */
void input_watch_init(struct input_watch *watch);
void input_watch_deinit(struct input_watch *watch);

/* After it. False if it took input that cannot be put back. */
MUST_USE bool input_watch_rewind(const struct input_watch *watch);
