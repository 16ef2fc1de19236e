#include "collect/blocking.h"

#include "base/clock.h"
#include "collect/sighting.h"
#include "store/own_code.h"

/* A block of this length is seen almost surely, so it says nothing about those that are not. */
#define LONG_BLOCK_NS (40 * NS_PER_MS)
/* By chance, hardly more time than this passes unseen in a thread that goes on as it did. */
#define SIGHTING_CREDIT_NS (100 * NS_PER_MS)
/* From a fatal signal to the end of the run. */
#define DYING_NS (500 * NS_PER_MS)
/* The CPU time that a thread may take to die. */
#define DYING_CPU_NS (10 * NS_PER_MS)

enum {
    ATTEMPT_LIMIT = 3 /* for a thread that blocks for only microseconds at a time */
};

void blocking_init(struct blocking *blocking, struct collector *collector) {
    *blocking = (struct blocking){collector, .objects.annotations = &collector->annotations,
                                  .wrappers.name = PRELOAD_LIBRARY_PREFIX "waits.so"};
}

void blocking_deinit(struct blocking *blocking) {
    wait_objects_deinit(&blocking->objects);
    vector_deinit(&blocking->ends);
    buffer_deinit(&blocking->scratch);
}

static uint32_t store_object(struct blocking *blocking, const struct thread *thread,
                             struct sighting sighting, uint32_t stack) {
    struct annotated_thread waiter = {
        thread->id, thread->process->id, {thread->process->pid, thread->tid}};
    struct wait_object *object = wait_objects_use(&blocking->objects, thread->process->id,
                                                  sighting.kind, sighting.object, stack);
    return wait_objects_store(&blocking->objects, object, &waiter);
}

void blocking_learn(struct blocked_thread *blocked, uint64_t end_ns) {
    if (end_ns >= blocked->begin_ns + LONG_BLOCK_NS)
        return;
    blocked->guess = blocked->seen;
    blocked->credit_ns = blocked->seen.stack ? SIGHTING_CREDIT_NS : 0;
}

/* Whether the thread that was just seen may have gone on to a wrapped wait. A stack that never
 * leaves the C library was overwritten during the look, and may have had a wrapper. */
static bool may_be_in_wrapper(struct blocking *blocking) {
    const struct module_table *modules = &blocking->collector->tracker.modules;
    const u64_vector *frames = &blocking->collector->attribution.frames;
    uint32_t wrappers = module_table_await(modules, &blocking->wrappers);
    VECTOR_FOR_EACH (frame, frames) {
        uint32_t module = frame_module(*frame);
        if (module == wrappers)
            break;
        if (module != frame_module(frames->items[0]) &&
            !own_code_is_sonde(module_table_name(modules, module)))
            return false;
    }
    return wrappers;
}

bool blocking_look(struct blocking *blocking, const struct thread *thread,
                   struct blocked_thread *blocked) {
    struct collector *collector = blocking->collector;
    uint64_t from_ns = 0;
    struct sighting sighting = {0};
    enum sighting_outcome outcome = SIGHTING_MISSED;
    for (size_t attempt = 0; attempt < ATTEMPT_LIMIT && outcome == SIGHTING_MISSED; attempt++) {
        from_ns = recorder_now_ns(&collector->recorder);
        outcome = sighting_make(&collector->attribution, thread, &blocking->scratch, &sighting);
    }
    if (outcome == SIGHTING_MISSED)
        return false;
    blocked->seen = (struct block_place){0};
    blocked->is_wrapped = outcome == SIGHTING_MADE && may_be_in_wrapper(blocking);
    blocked->is_whole = sighting.is_whole && !blocked->is_wrapped;
    blocked->seen_from_ns = from_ns;
    blocked->seen_to_ns = recorder_now_ns(&collector->recorder);
    if (outcome == SIGHTING_DENIED) {
        recorder_note(
            &collector->recorder,
            "The kernel did not let Sonde look at blocked threads, so Other Blocking has no "
            "stacks; start the program under Sonde, or have kernel.yama.ptrace_scope lowered.");
        return true;
    }
    u64_vector *frames = &collector->attribution.frames;
    OBSERVERS_CALL(&collector->annotations.observers, edit_stack, thread->id, frames);
    blocked->seen.stack = stack_table_add(&collector->annotations.stacks,
                                          (struct frame_list){frames->items, frames->count});
    if (sighting.kind != WAIT_KIND_COUNT)
        blocked->seen.object = store_object(blocking, thread, sighting, blocked->seen.stack);
    return true;
}

/* False if the selection leaves the row out. */
static bool label(struct blocking *blocking, const struct thread *thread,
                  const struct block_place *seen, struct sample *row) {
    struct collector *collector = blocking->collector;
    row->thread = thread->id;
    bool is_selected = annotations_label(&collector->annotations, thread->process->id, row);
    row->stack = seen ? seen->stack : 0;
    row->object = seen ? seen->object : 0;
    if (!row->stack) {
        frame_code marker = frame_make(0, MARKER_INCOMPLETE);
        row->stack =
            stack_table_add(&collector->annotations.stacks, (struct frame_list){&marker, 1});
    }
    if (!row->object && !blocking->other_object)
        blocking->other_object = recorder_add_object(
            &collector->recorder,
            (struct journal_object){.role = ROLE_OTHER, .kind = "Other Blocking"});
    row->object = row->object ? row->object : blocking->other_object;
    return is_selected && !collector->recorder.paused;
}

void blocking_add(struct blocking *blocking, const struct thread *thread,
                  struct blocked_thread *blocked, struct sample row, uint64_t duration_ns,
                  bool is_seen) {
    if (is_seen) {
        blocked->last = blocked->seen;
        blocked->last_begin_ns = blocked->begin_ns;
        blocked->awake_cpu_ns = 0;
    }
    bool is_guessed = !is_seen && duration_ns <= blocked->credit_ns;
    blocked->credit_ns -= is_guessed ? duration_ns : 0;
    if (!duration_ns || !label(blocking, thread,
                               is_seen      ? &blocked->seen
                               : is_guessed ? &blocked->guess
                                            : NULL,
                               &row))
        return;
    blocked->is_counted = true;
    blocking->total_ns += duration_ns;
    blocking->guessed_ns += is_guessed ? duration_ns : 0;
    wait_rows_add(&blocked->rows, &blocking->collector->annotations, &row, duration_ns);
}

void blocking_begin(struct blocked_thread *blocked, uint64_t time_ns) {
    blocked->is_blocked = true;
    blocked->is_counted = false;
    blocked->begin_ns = blocked->written_ns = time_ns;
}

void blocking_write(struct blocking *blocking, const struct thread *thread,
                    struct blocked_thread *blocked, uint64_t time_ns) {
    uint64_t from_ns = MAX(blocked->written_ns, blocking->collector->recorder.origin_ns);
    if (!blocked->is_blocked || time_ns <= from_ns)
        return;
    blocked->written_ns = time_ns;
    blocking_add(blocking, thread, blocked, (struct sample){from_ns, .count = !blocked->is_counted},
                 time_ns - from_ns, blocking_is_seen(blocked));
}

void blocking_end(struct blocking *blocking, const struct thread *thread,
                  struct blocked_thread *blocked, uint64_t time_ns) {
    if (!blocked->is_blocked)
        return;
    /* A sighting is made after a drain, so it may be of a later block, or of several. */
    uint64_t seen_from_ns = blocked->seen_from_ns;
    bool overlaps = time_ns >= seen_from_ns && blocked->begin_ns <= blocked->seen_to_ns;
    bool covers = blocking_is_seen(blocked) && time_ns >= blocked->seen_to_ns;
    if (covers || (overlaps && blocked->is_whole))
        blocking_learn(blocked, time_ns);
    blocked->seen_from_ns = covers ? seen_from_ns : 0;
    blocking_write(blocking, thread, blocked, time_ns);
    if (time_ns < seen_from_ns)
        blocked->seen_from_ns = seen_from_ns;
    blocked->is_blocked = false;
}

void blocking_end_thread(struct blocking *blocking, const struct thread *thread,
                         const struct blocked_thread *blocked, uint64_t time_ns, bool lives_on) {
    struct collector *collector = blocking->collector;
    bool just_woke = !lives_on && blocked->last_begin_ns && blocked->awake_cpu_ns < DYING_CPU_NS;
    if (!just_woke && !(lives_on && blocked->is_blocked))
        return;
    struct sample row = {just_woke ? blocked->last_begin_ns : blocked->begin_ns};
    const struct block_place *seen = blocking_is_seen(blocked) ? &blocked->seen : NULL;
    if (!label(blocking, thread, just_woke ? &blocked->last : seen, &row))
        return;
    if (blocking->ends.count && vector_last(&blocking->ends)->end_ns + DYING_NS < time_ns)
        blocking->ends.count = 0;
    if (lives_on || blocked->outlasts_exit)
        wait_rows_write(&collector->annotations, SERIES_BLOCKED, row, 0);
    else if (thread->process->pid == (uint32_t)collector->target.pid)
        vector_push(&blocking->ends, (struct blocked_end){row, time_ns});
}

/* As opposed to a crash, which comes from a thread that runs. */
static bool was_killed(const struct target *target) {
    int number = target->exit_status - 128;
    return target->ended && (number == SIGKILL || number == SIGTERM || number == SIGINT ||
                             number == SIGHUP || number == SIGQUIT || number == SIGALRM);
}

void blocking_conclude(struct blocking *blocking, uint64_t time_ns) {
    struct collector *collector = blocking->collector;
    VECTOR_FOR_EACH (end, &blocking->ends)
        if (was_killed(&collector->target) && end->end_ns + DYING_NS > time_ns)
            wait_rows_write(&collector->annotations, SERIES_BLOCKED, end->row, 0);
    if (blocking->guessed_ns > SIGHTING_CREDIT_NS && blocking->guessed_ns > blocking->total_ns / 10)
        recorder_note(&collector->recorder,
                      "%.2f s of waiting was in short blocks that no wrapper saw. Their stacks and "
                      "objects are estimated from samples; a longer run makes that more precise.",
                      (double)blocking->guessed_ns / NS_PER_S);
}
