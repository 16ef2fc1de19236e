/* A thread goes on counting while its arcs are read. Counts only grow, so what one reading misses,
 * the next one has. The program may have written anything into its tables. */
#include "collect/calls.h"

#include "store/own_code.h"
#include "wire/calls.h"

#include <inttypes.h>

#define HOOK_LIBRARY_NAME PRELOAD_LIBRARY_PREFIX "calls.so"
#define GROWTH_LIMIT (UINT64_C(1) << 48) /* more than one reading can find */

struct known_arc {
    const struct call_arc *shared;
    uint64_t taken;
    uint32_t stack;
    bool has_row;
    bool is_unplaced; /* its stack may yet change */
};

/* Without perf, a library that is closed during a drain is reported only in the next. */
struct unplaced_arc {
    struct task_id task;
    uint32_t thread, index;
    uint64_t time_ns;
    bool is_old; /* a drain has ended since */
};

struct block_run {
    uint32_t first, count;
};

struct counting_thread {
    uint32_t id;
    uint64_t since_ns;
    const struct call_table *table; /* the newest */
    VECTOR(struct known_arc) arcs;
    VECTOR(struct block_run) blocks;
};

struct calls {
    struct collector *collector;
    ROSTER(struct counting_thread) threads;
    VECTOR(struct unplaced_arc) unplaced;
    struct awaited_module hooks;
    bool saw_arc;
};

static void free_thread(struct counting_thread *thread) {
    vector_deinit(&thread->arcs);
    vector_deinit(&thread->blocks);
    free(thread);
}

static void destroy(void *self) {
    struct calls *calls = self;
    VECTOR_FOR_EACH (thread, &calls->threads.list)
        free_thread(*thread);
    roster_deinit(&calls->threads);
    vector_deinit(&calls->unplaced);
    free(calls);
}

static struct counting_thread *thread_of(struct calls *calls, uint32_t id, uint64_t time_ns) {
    struct counting_thread *thread = roster_find(&calls->threads, id);
    if (thread)
        return thread;
    thread = memory_allocate(1, sizeof *thread);
    *thread = (struct counting_thread){id, time_ns};
    roster_add(&calls->threads, id, thread);
    return thread;
}

/* NULL if the pool has no such run. */
static void *adopt_blocks(const struct calls *calls, struct counting_thread *thread, uint64_t first,
                          uint64_t count) {
    void *blocks = runtime_host_blocks(&calls->collector->samplers.host, first, count);
    if (blocks)
        vector_push(&thread->blocks, (struct block_run){(uint32_t)first, (uint32_t)count});
    return blocks;
}

/* Sets the arc's stack by the mappings of this moment. False if an address is in none. */
static bool place_arc(const struct calls *calls, struct known_arc *arc, struct task_id task) {
    const struct thread *thread = tracker_find_task(&calls->collector->tracker, task);
    uint64_t addresses[] = {arc->shared->function, arc->shared->place - 1, arc->shared->caller - 1};
    frame_code frames[COUNT_OF(addresses)];
    size_t count = 0;
    bool is_placed = true;
    for (size_t i = addresses[0] ? 0 : 1; i < COUNT_OF(addresses); i++) {
        const struct mapping *mapping =
            thread ? address_space_find(&thread->process->space, addresses[i]) : NULL;
        frames[count++] =
            mapping ? mapping_frame(mapping, addresses[i]) : frame_make(0, MARKER_UNKNOWN);
        is_placed = is_placed && mapping;
    }
    if (thread || !arc->stack)
        arc->stack = stack_table_add(&calls->collector->annotations.stacks,
                                     (struct frame_list){frames, count});
    return is_placed || !thread;
}

static void add_arc(struct calls *calls, struct counting_thread *thread, struct task_id task,
                    const struct annotation *event) {
    if (!thread->table || event->operands[0] >= CALL_TABLE_ARCS)
        return;
    struct collector *collector = calls->collector;
    struct known_arc arc = {&thread->table->arcs[event->operands[0]]};
    if (!place_arc(calls, &arc, task) && collector->samplers.runtime.streams.finds_mappings) {
        runtime_host_find_mappings(&collector->samplers.host, &collector->tracker, task,
                                   event->time_ns);
        arc.is_unplaced = !place_arc(calls, &arc, task);
    }
    if (arc.is_unplaced)
        vector_push(
            &calls->unplaced,
            (struct unplaced_arc){task, thread->id, (uint32_t)thread->arcs.count, event->time_ns});
    vector_push(&thread->arcs, arc);
    calls->saw_arc = true;
}

/* NULL once its thread's stream has ended. */
static struct known_arc *arc_of(const struct calls *calls, const struct unplaced_arc *unplaced) {
    const struct counting_thread *thread = roster_find(&calls->threads, unplaced->thread);
    return thread ? &thread->arcs.items[unplaced->index] : NULL;
}

static void mapped(void *self, uint32_t pid, uint64_t time_ns) {
    const struct calls *calls = self;
    VECTOR_FOR_EACH (unplaced, &calls->unplaced) {
        struct known_arc *arc = arc_of(calls, unplaced);
        if (arc && arc->is_unplaced && unplaced->task.pid == pid && time_ns <= unplaced->time_ns)
            arc->is_unplaced = !place_arc(calls, arc, unplaced->task);
    }
}

static void drained(void *self, uint64_t time_ns) {
    (void)time_ns;
    struct calls *calls = self;
    size_t kept = 0;
    VECTOR_FOR_EACH (unplaced, &calls->unplaced) {
        struct known_arc *arc = arc_of(calls, unplaced);
        if (arc && unplaced->is_old) {
            arc->is_unplaced = false;
        } else if (arc) {
            unplaced->is_old = true;
            calls->unplaced.items[kept++] = *unplaced;
        }
    }
    calls->unplaced.count = kept;
}

static void take_event(void *self, const struct annotated_thread *owner,
                       const struct annotation *event) {
    struct calls *calls = self;
    if (event->kind < STREAM_CALL_TABLE || event->kind > STREAM_CALL_ARC)
        return;
    struct counting_thread *thread = thread_of(calls, owner->id, event->time_ns);
    if (event->kind == STREAM_CALL_ARC)
        add_arc(calls, thread, owner->task_id, event);
    else if (event->kind == STREAM_CALL_TABLE)
        thread->table = adopt_blocks(calls, thread, event->operands[0], 1);
    else
        adopt_blocks(calls, thread, event->operands[0], event->operands[1]);
}

/* An arc that was taken only in a pause gets a row of 0, which says that its callee is counted. */
static void write_growth(const struct calls *calls, struct counting_thread *thread,
                         uint64_t time_ns, bool is_last) {
    struct recorder *recorder = &calls->collector->recorder;
    VECTOR_FOR_EACH (arc, &thread->arcs) {
        uint64_t growth = arc->shared->count - arc->taken;
        if (growth >= GROWTH_LIMIT || (!growth && arc->has_row) || (arc->is_unplaced && !is_last))
            continue;
        arc->taken += growth;
        arc->has_row = true;
        struct sample row = {recorder_elapsed_ns(recorder, thread->since_ns),
                             .thread = thread->id,
                             .stack = stack_table_write(&calls->collector->annotations.stacks,
                                                        arc->stack, thread->id, recorder->journal),
                             .cpu = CPU_UNKNOWN,
                             .value = (uint32_t)growth,
                             .value_high = (uint32_t)(growth >> 32)};
        journal_write_row(recorder->journal, SERIES_CALLS, &row);
    }
    thread->since_ns = time_ns;
}

static void flush(void *self, uint64_t time_ns, bool final) {
    (void) final;
    const struct calls *calls = self;
    VECTOR_FOR_EACH (thread, &calls->threads.list)
        write_growth(calls, *thread, time_ns, false);
}

static void stream_end(void *self, const struct annotated_thread *owner) {
    struct calls *calls = self;
    struct counting_thread *thread = roster_find(&calls->threads, owner->id);
    if (!thread)
        return;
    write_growth(calls, thread, 0, true);
    for (size_t i = 0; owner->is_gone && i < thread->blocks.count; i++)
        pool_give_back(&calls->collector->samplers.host.streams, thread->blocks.items[i].first,
                       thread->blocks.items[i].count);
    roster_remove(&calls->threads, owner->id);
    free_thread(thread);
}

static bool is_in_kernel(const struct module_table *modules, frame_code frame) {
    return frame == frame_make(0, MARKER_KERNEL) ||
           (modules->kernel && frame_module(frame) == modules->kernel->id);
}

/* A hook's time gets a root of its own, and so is in no function's total. Where the hooks' library
 * only passes a call on, or was interrupted, its frames are left out. */
static void edit_stack(void *self, uint32_t thread, u64_vector *frames) {
    (void)thread;
    struct calls *calls = self;
    const struct module_table *modules = &calls->collector->tracker.modules;
    uint32_t hooks = module_table_await(modules, &calls->hooks);
    size_t first = 0;
    while (first < frames->count && is_in_kernel(modules, frames->items[first]))
        first++;
    size_t kept = first;
    bool is_inside = true;
    for (size_t i = first; hooks && i < frames->count; i++) {
        uint32_t module = frame_module(frames->items[i]);
        if (module != hooks) {
            is_inside =
                is_inside && module && own_code_is_sonde(module_table_name(modules, module));
            frames->items[kept++] = frames->items[i];
        } else if (is_inside) {
            frames->items[first] = frame_make(0, MARKER_CALL_HOOKS);
            kept = first + 1;
            break;
        }
    }
    frames->count = hooks ? kept : frames->count;
}

static void conclude(void *self, uint64_t time_ns) {
    (void)time_ns;
    const struct calls *calls = self;
    struct recorder *recorder = &calls->collector->recorder;
    const struct channel *channel = calls->collector->samplers.host.channel;
    const struct collect_selection *selection = calls->collector->annotations.tasks.selection;
    uint64_t lost = channel ? channel->lost_calls : 0;
    uint64_t unpatched = channel ? channel->unpatched_functions : 0;
    if (lost)
        recorder_note(recorder,
                      "%" PRIu64 " calls are missing from the counts. They were made in a child "
                      "that ran no fork handlers, in a signal handler during an annotation, or "
                      "when the tables had no room.",
                      lost);
    if (unpatched)
        recorder_note(recorder,
                      "%" PRIu64 " patchable functions could not be patched, and have no counts. "
                      "Each needs unwind tables and 5 no-ops after its entry, as with "
                      "-fpatchable-function-entry=5.",
                      unpatched);
    if (!calls->saw_arc && !unpatched)
        recorder_note(
            recorder,
            "No call was counted. For counts, compile with -pg, -finstrument-functions or "
            "-fpatchable-function-entry=5, and start the dynamically linked program under "
            "Sonde.");
    if (calls->saw_arc && (selection->start_frame || selection->stop_frame ||
                           selection->included_tasks.count || selection->excluded_tasks.count))
        recorder_note(recorder, "Calls were counted in all frames and tasks, though only the "
                                "selected ones were sampled; a pause stops both.");
}

struct observing calls_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .edit_stack = edit_stack,
                                             .stream_end = stream_end,
                                             .mapped = mapped,
                                             .drained = drained,
                                             .conclude = conclude,
                                             .flush = flush};
    struct calls *calls = memory_allocate(1, sizeof *calls);
    calls->collector = collector;
    calls->hooks.name = HOOK_LIBRARY_NAME;
    return (struct observing){&observer, calls};
}
