/* The frames of one process. A zeroed one has had none. */
#pragma once

#include "base/vector.h"
#include "collect/collect.h"

/* When a task or frame began, and whether anything was being recorded then. */
struct beginning {
    uint64_t time_ns;
    uint64_t pause_number; /* 0 while recording; else which pause that was */
};

struct open_frame {
    struct beginning beginning;
    uint64_t key;
    uint32_t number, thread;
};

struct frames {
    uint32_t begun;
    uint64_t last_seen_ns;          /* of any of its annotated threads that have ended */
    VECTOR(struct open_frame) open; /* oldest first */
};

#define FRAMES_OPEN_LIMIT 1024

/* NULL if none with this key is open. */
struct open_frame *frames_find(struct frames *frames, uint64_t key);
void frames_remove(struct frames *frames, const struct open_frame *frame);

/* The latest open frame that `thread` began, or with thread 0, that any began. 0 if there is none.
 */
uint32_t frames_current(const struct frames *frames, uint32_t thread);
/* Whether work in this frame, or with number 0 between frames, is within the selection. */
bool frames_selects(const struct frames *frames, const struct collect_selection *selection,
                    uint32_t number);
