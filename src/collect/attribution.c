#include "collect/attribution.h"

#include "base/cursor.h"

#include <linux/perf_event.h>

void attribution_deinit(struct attribution *attribution) {
    rule_cache_deinit(&attribution->rules);
    vector_deinit(&attribution->frames);
}

static void add_kernel_frames(struct attribution *attribution, struct span addresses) {
    u64_vector *frames = &attribution->frames;
    for (struct cursor in = cursor_at(addresses, 0); cursor_left(&in);) {
        uint64_t address = cursor_unsigned(&in, 8);
        if (address < (uint64_t)PERF_CONTEXT_MAX)
            vector_push(frames, module_table_kernel_frame(&attribution->tracker->modules,
                                                          address - (frames->count > 0)));
    }
    if (!frames->count)
        vector_push(frames, frame_make(0, MARKER_KERNEL));
}

void attribution_add_perf(struct attribution *attribution, struct perf_sample *sample) {
    struct recorder *recorder = attribution->tracker->recorder;
    struct thread *thread = tracker_thread(attribution->tracker, sample->task, sample->time_ns);
    if (!thread)
        return;
    placement_mark_busy(attribution->placement, sample->cpu);
    u64_vector *frames = &attribution->frames;
    frames->count = 0;
    if (sample->in_kernel)
        add_kernel_frames(attribution, sample->kernel_addresses);
    if (!sample->snapshot.abi || unwind(&attribution->rules, &thread->process->space,
                                        &sample->snapshot, frames) != UNWIND_COMPLETE)
        vector_push(frames, frame_make(0, MARKER_INCOMPLETE));
    struct sample stored = {.time_ns = recorder_elapsed_ns(recorder, sample->time_ns),
                            .weight_ns = sample->weight_ns,
                            .thread = thread->id,
                            .cpu = sample->cpu};
    journal_write_sample(recorder->journal, stored, frames->items, frames->count);
}
