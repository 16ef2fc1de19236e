#include "collect/state_slices.h"

void state_slices_deinit(struct state_slices *slices) {
    vector_deinit(&slices->parts);
}

void state_slices_flush(struct state_slices *slices) {
    VECTOR_FOR_EACH (part, &slices->parts) {
        slices->write(slices->context, slices->begin_ns, *part);
        slices->begin_ns += part->duration_ns;
    }
    slices->parts.count = 0;
}

void state_slices_add(struct state_slices *slices, uint64_t key, uint64_t begin_ns,
                      uint64_t end_ns) {
    if (end_ns <= begin_ns)
        return;
    bool extends = slices->parts.count == 1 && slices->parts.items[0].key == key;
    bool is_full = slices->end_ns - slices->begin_ns >= STATE_SLICE_NS ||
                   slices->parts.count == STATE_SLICE_KEY_LIMIT;
    if (begin_ns != slices->end_ns ||
        (!extends && (is_full || end_ns - begin_ns >= STATE_SLICE_NS))) {
        state_slices_flush(slices);
        slices->begin_ns = begin_ns;
    }
    slices->end_ns = end_ns;
    VECTOR_FOR_EACH (part, &slices->parts) {
        if (part->key == key) {
            part->duration_ns += end_ns - begin_ns;
            return;
        }
    }
    vector_push(&slices->parts, (struct state_part){key, end_ns - begin_ns});
}
