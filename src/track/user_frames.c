#include "track/user_frames.h"

/* Unwinding ends at generated code, so only the last frame can be in it. */
static void name_generated_frame(struct process *process, const struct snapshot *snapshot,
                                 frame_code *last) {
    uint64_t counter = snapshot->registers.values[snapshot->abi->program_counter];
    const struct mapping *mapping = address_space_find(&process->space, counter);
    if (mapping && mapping->module->is_generated && mapping->module->id == frame_module(*last))
        *last = generated_code_frame(&process->code, *last,
                                     (counter & ~FRAME_OFFSET_MASK) | frame_offset(*last));
}

enum unwind_end user_frames_append(struct rule_cache *rules, struct process *process,
                                   struct snapshot *snapshot, u64_vector *frames) {
    enum unwind_end end =
        snapshot->abi ? unwind(rules, &process->space, snapshot, frames) : UNWIND_LOST;
    if (end == UNWIND_LOST && snapshot->abi)
        name_generated_frame(process, snapshot, vector_last(frames));
    if (end != UNWIND_COMPLETE)
        vector_push(frames, frame_make(0, MARKER_INCOMPLETE));
    return end;
}
