#include "collect/frames.h"

#include <string.h>

struct open_frame *frames_find(struct frames *frames, uint64_t key) {
    VECTOR_FOR_EACH (frame, &frames->open)
        if (frame->key == key)
            return frame;
    return NULL;
}

void frames_remove(struct frames *frames, const struct open_frame *frame) {
    size_t index = (size_t)(frame - frames->open.items);
    memmove(frames->open.items + index, frame + 1, (--frames->open.count - index) * sizeof *frame);
}

uint32_t frames_current(const struct frames *frames, uint32_t thread) {
    for (size_t i = frames->open.count; i-- > 0;)
        if (!thread || frames->open.items[i].thread == thread)
            return frames->open.items[i].number;
    return 0;
}

bool frames_selects(const struct frames *frames, const struct collect_selection *selection,
                    uint32_t number) {
    /* The gap between two frames counts if both do. */
    uint32_t first = number ? number : frames->begun, last = number ? number : frames->begun + 1;
    return first >= selection->start_frame &&
           (!selection->stop_frame || last < selection->stop_frame);
}
