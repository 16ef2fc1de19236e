#include "collect/attribution.h"

#include "base/cursor.h"
#include "collect/access_sites.h"
#include "track/user_frames.h"

#include <linux/perf_event.h>

/* Perf misses the last part of an interval of every thread, and so all of a short one. Once threads
 * are many and that adds up, each belongs to the tick until perf has seen it this often. A thread's
 * error is then at most half an interval in sixteen. */
enum {
    MANY_THREADS = 32,
    YOUNG_SAMPLES = 16
};

enum {
    MISSED_TICK_LIMIT = 12
};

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

uint64_t attribution_mature_ns(const struct attribution *attribution, uint64_t perf_period_ns) {
    return 2 * (YOUNG_SAMPLES * perf_period_ns + attribution->tick_interval_ns);
}

void attribution_set_ticking(struct attribution *attribution, struct thread *thread, bool ticking) {
    thread->ticking = ticking;
    bool many = attribution->tracker->ended_thread_count >= MANY_THREADS;
    thread->young_samples_left = ticking && many ? YOUNG_SAMPLES : 0;
}

/* NULL if the sample is not wanted. */
static struct thread *begin_sample(struct attribution *attribution, struct task_id task,
                                   uint64_t time_ns, uint32_t cpu) {
    placement_mark_busy(attribution->placement, cpu);
    attribution->frames.count = 0;
    return tracker_thread(attribution->tracker, task, time_ns);
}

static enum unwind_end add_user_frames(struct attribution *attribution, const struct thread *thread,
                                       struct snapshot *snapshot) {
    enum unwind_end end =
        user_frames_append(&attribution->rules, thread->process, snapshot, &attribution->frames);
    OBSERVERS_CALL(&attribution->annotations->observers, edit_stack, thread->id,
                   &attribution->frames);
    return end;
}

enum unwind_end attribution_unwind(struct attribution *attribution, const struct thread *thread,
                                   struct snapshot *snapshot) {
    attribution->frames.count = 0;
    enum unwind_end end =
        unwind(&attribution->rules, &thread->process->space, snapshot, &attribution->frames);
    if (end != UNWIND_COMPLETE)
        vector_push(&attribution->frames, frame_make(0, MARKER_INCOMPLETE));
    return end;
}

/* Of an unwound snapshot. */
static bool is_deep(const struct attribution *attribution, const struct snapshot *snapshot) {
    return snapshot->memory.reach > attribution->perf_copy_size;
}

/* The tick never meets work that is paced to fall between the kernel's ticks. When it has missed
 * more than chance explains, a cut stack is better than none. */
static bool leave_to_tick(const struct attribution *attribution, struct thread *thread,
                          uint32_t weight_ns) {
    thread->deep_since_tick_ns += weight_ns;
    return thread->ticking &&
           thread->deep_since_tick_ns <= MISSED_TICK_LIMIT * attribution->tick_interval_ns;
}

static void write_sample(struct attribution *attribution, struct thread *thread,
                         struct sample sample, const struct access_sample *access,
                         size_t first_frame) {
    struct recorder *recorder = attribution->tracker->recorder;
    bool kept = annotations_label(attribution->annotations, thread->process->id, &sample) &&
                !recorder->paused;
    *(kept ? &attribution->kept_ns : &attribution->dropped_ns) += sample.weight_ns;
    if (!kept || !sample.weight_ns)
        return;
    tracker_store_thread(attribution->tracker, thread);
    OBSERVERS_CALL(&attribution->annotations->observers, find_data, thread, access, &sample);
    sample.time_ns = recorder_elapsed_ns(recorder, sample.time_ns);
    journal_write_sample(recorder->journal, sample, attribution->frames.items + first_frame,
                         attribution->frames.count - first_frame);
}

void attribution_add_perf(struct attribution *attribution, struct perf_sample *sample) {
    struct thread *thread = begin_sample(attribution, sample->task, sample->time_ns, sample->cpu);
    if (!thread)
        return;
    if (thread->young_samples_left) {
        if (--thread->young_samples_left)
            return;
        /* It stands in for the part of an interval that will be left at the thread's end. */
        sample->weight_ns /= 2;
    }
    if (sample->in_kernel)
        add_kernel_frames(attribution, sample->kernel_addresses);
    /* Unwinding changes the registers. */
    struct access_sample access = {sample->snapshot.abi, sample->snapshot.registers,
                                   sample->in_kernel};
    add_user_frames(attribution, thread, &sample->snapshot);
    access.stack_reach = sample->snapshot.memory.reach;
    if (!is_deep(attribution, &sample->snapshot) ||
        !leave_to_tick(attribution, thread, sample->weight_ns))
        write_sample(
            attribution, thread,
            (struct sample){sample->time_ns, sample->weight_ns, thread->id, 0, sample->cpu},
            &access, 0);
}

bool attribution_add_tick(struct attribution *attribution, const struct tick_sample *tick,
                          bool may_refuse) {
    struct thread *thread = begin_sample(attribution, tick->task, tick->time_ns, tick->cpu);
    if (!thread)
        return true;
    struct snapshot snapshot = tick->snapshot;
    vector_push(&attribution->frames, frame_make(0, MARKER_KERNEL));
    if (add_user_frames(attribution, thread, &snapshot) == UNWIND_UNMAPPED && may_refuse)
        return false;
    if (is_deep(attribution, &snapshot))
        thread->deep_since_tick_ns = 0;
    bool owns_all = !attribution->perf_copy_size || thread->young_samples_left ||
                    is_deep(attribution, &snapshot);
    struct sample sample = {tick->time_ns, tick->system_ns, thread->id, 0, tick->cpu};
    struct access_sample access = {snapshot.abi, tick->snapshot.registers, .in_kernel = true,
                                   .stack_reach = snapshot.memory.reach};
    if (owns_all || !attribution->perf_samples_kernel)
        write_sample(attribution, thread, sample, &access, 0);
    sample.weight_ns = tick->user_ns;
    access.in_kernel = false;
    if (owns_all)
        write_sample(attribution, thread, sample, &access, 1);
    return true;
}

void attribution_add_exit_time(struct attribution *attribution, struct task_id task,
                               uint64_t time_ns, uint32_t system_ns) {
    struct thread *thread = begin_sample(attribution, task, time_ns, CPU_UNKNOWN);
    if (!thread)
        return;
    vector_push(&attribution->frames, frame_make(0, MARKER_KERNEL));
    vector_push(&attribution->frames, frame_make(0, MARKER_THREAD_EXIT));
    write_sample(attribution, thread,
                 (struct sample){time_ns, system_ns, thread->id, 0, CPU_UNKNOWN},
                 &(struct access_sample){.in_kernel = true}, 0);
}
