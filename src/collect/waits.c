/* A wait is written in pieces. Each release of its lock ends a piece, which is charged to the one
 * who released; the last piece, until the waiter is awake, goes to the last of them.
 *
 * A release is appended only after the lock is free, so it may arrive after the end that it caused.
 * A long wait that saw no release therefore stays `unexplained` for a while. */
#include "collect/waits.h"

#include "base/clock.h"
#include "collect/wait_objects.h"
#include "collect/wait_rows.h"
#include "track/proc_files.h"

#define WORTH_EXPLAINING_NS (20 * NS_PER_US)
#define LATEST_RELEASE_NS (100 * NS_PER_MS)
/* A piece is written when it is this old, so that a collector that is killed loses little. */
#define OLDEST_PIECE_NS (500 * NS_PER_MS)
#define OLDEST_LOCK_PIECE_NS (2 * NS_PER_S)

struct waiter {
    const struct annotated_thread *thread;
    const struct held_locks *held;
    uint32_t held_block;
    bool has_exited;

    struct wait_object *object; /* NULL outside a wait */
    enum wait_kind kind;
    bool is_selected;
    uint64_t begin_ns;
    struct sample piece; /* the part that is not yet written */
    LIST_ENTRY(waiter) link;

    struct wait_object *late_object; /* of the unexplained wait, or NULL */
    struct sample late_piece;
    uint64_t late_end_ns;
    LIST_ENTRY(waiter) late_link;

    struct wait_rows rows;
};

struct waits {
    struct annotations *annotations;
    const struct runtime_host *host;
    bool lacks_perf;
    struct wait_objects objects;
    ROSTER(struct waiter) waiters;
    struct map exit_times; /* by process, in milliseconds plus one */
    u64_vector frames;
};

static void destroy(void *self) {
    struct waits *waits = self;
    VECTOR_FOR_EACH (waiter, &waits->waiters.list)
        free(*waiter);
    roster_deinit(&waits->waiters);
    vector_deinit(&waits->frames);
    map_deinit(&waits->exit_times);
    wait_objects_deinit(&waits->objects);
    free(waits);
}

static struct recorder *recorder_of(const struct waits *waits) {
    return waits->annotations->tracker->recorder;
}

static struct waiter *find_waiter(const struct waits *waits, uint32_t thread) {
    return roster_find(&waits->waiters, thread);
}

static struct waiter *waiter_of(struct waits *waits, const struct annotated_thread *thread) {
    struct waiter *waiter = find_waiter(waits, thread->id);
    if (waiter)
        return waiter;
    waiter = memory_allocate(1, sizeof *waiter);
    waiter->thread = thread;
    roster_add(&waits->waiters, thread->id, waiter);
    return waiter;
}

static void write_piece(struct waits *waits, struct waiter *waiter, uint64_t end_ns) {
    struct sample *piece = &waiter->piece;
    end_ns = MAX(end_ns, piece->time_ns);
    if (waiter->is_selected && !recorder_of(waits)->paused &&
        (piece->count || end_ns > piece->time_ns)) {
        wait_rows_add(&waiter->rows, waits->annotations, piece, end_ns - piece->time_ns);
        piece->count = 0;
    }
    piece->time_ns = end_ns;
}

static void settle_late(struct waits *waits, struct waiter *waiter, uint32_t holder) {
    if (!waiter->late_object)
        return;
    waiter->late_piece.holder = holder;
    wait_rows_add(&waiter->rows, waits->annotations, &waiter->late_piece,
                  waiter->late_end_ns - waiter->late_piece.time_ns);
    LIST_REMOVE(waiter, late_link);
    waiter->late_object = NULL;
}

static void leave(struct waiter *waiter) {
    LIST_REMOVE(waiter, link);
    waiter->object = NULL;
}

static void end_wait(struct waits *waits, struct waiter *waiter, uint64_t time_ns) {
    if (wait_kind_is_lock(waiter->kind) && !waiter->piece.holder && waiter->is_selected &&
        !recorder_of(waits)->paused && time_ns > waiter->piece.time_ns + WORTH_EXPLAINING_NS) {
        settle_late(waits, waiter, 0);
        waiter->late_object = waiter->object;
        waiter->late_piece = waiter->piece;
        waiter->late_end_ns = time_ns;
        LIST_INSERT_HEAD(&waiter->object->unexplained, waiter, late_link);
    } else {
        write_piece(waits, waiter, time_ns);
    }
    leave(waiter);
}

/* As the other observers would have it. Only OpenMP's waits and regions need that. */
static uint32_t edit_stack(struct waits *waits, uint32_t thread, uint32_t stack) {
    waits->frames.count = 0;
    stack_table_append(&waits->annotations->stacks, stack, &waits->frames);
    OBSERVERS_CALL(&waits->annotations->observers, edit_stack, thread, &waits->frames);
    if (!waits->frames.count)
        vector_push(&waits->frames, frame_make(0, MARKER_INCOMPLETE));
    return stack_table_add(&waits->annotations->stacks,
                           (struct frame_list){waits->frames.items, waits->frames.count});
}

static void begin_wait(struct waits *waits, struct waiter *waiter, const struct annotation *event) {
    const struct annotated_thread *thread = waiter->thread;
    enum wait_kind kind = (enum wait_kind)event->operands[1];
    if (waiter->object && waiter->kind >= WAIT_FIRST_OPENMP && kind < WAIT_FIRST_OPENMP)
        return;
    if (waiter->object)
        end_wait(waits, waiter, event->time_ns);
    struct sample *piece = &waiter->piece;
    *piece =
        (struct sample){event->time_ns, .thread = thread->id, .stack = event->stack, .count = 1};
    waiter->is_selected = annotations_label(waits->annotations, thread->process_id, piece);
    if (piece->region || kind >= WAIT_FIRST_OPENMP || !piece->stack)
        piece->stack = edit_stack(waits, thread->id, piece->stack);
    waiter->object = wait_objects_use(&waits->objects, thread->process_id, kind, event->operands[0],
                                      piece->stack);
    piece->object = wait_objects_store(&waits->objects, waiter->object, thread);
    waiter->kind = kind;
    waiter->begin_ns = event->time_ns;
    LIST_INSERT_HEAD(&waiter->object->waiters, waiter, link);
}

static void take_end(struct waits *waits, struct waiter *waiter, const struct annotation *event) {
    if (!waiter->object ||
        (waiter->kind >= WAIT_FIRST_OPENMP) != (event->operands[0] == WAIT_OPENMP_DONE))
        return;
    if (event->operands[0] == WAIT_NOT_BLOCKED)
        leave(waiter);
    else
        end_wait(waits, waiter, event->time_ns);
}

static void release(struct waits *waits, const struct annotated_thread *thread,
                    const struct annotation *event) {
    struct wait_object *lock =
        wait_objects_find_lock(&waits->objects, thread->process_id, event->operands[0]);
    if (!lock || !event->stack)
        return;
    uint64_t time_ns = event->time_ns - event->early_ns;
    struct sample place = {event->time_ns, .thread = thread->id};
    OBSERVERS_CALL(&waits->annotations->observers, label, &place);
    uint32_t holder = place.region ? edit_stack(waits, thread->id, event->stack) : event->stack;
    for (struct waiter *waiter = LIST_FIRST(&lock->waiters); waiter;
         waiter = LIST_NEXT(waiter, link)) {
        if (waiter->thread != thread && time_ns >= waiter->begin_ns) {
            waiter->piece.holder = holder;
            write_piece(waits, waiter, time_ns);
        }
    }
    for (struct waiter *waiter = LIST_FIRST(&lock->unexplained), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, late_link);
        if (waiter->thread != thread && time_ns <= waiter->late_end_ns)
            settle_late(waits, waiter, holder);
    }
}

static void share_held_locks(struct waits *waits, struct waiter *waiter, uint64_t block) {
    if (waiter->held)
        return;
    waiter->held = runtime_host_blocks(waits->host, block, 1);
    waiter->held_block = (uint32_t)block;
}

static void take_event(void *self, const struct annotated_thread *thread,
                       const struct annotation *event) {
    struct waits *waits = self;
    bool has_kind = event->operands[1] < WAIT_KIND_COUNT;
    if (event->kind == STREAM_WAIT_BEGIN && has_kind) {
        begin_wait(waits, waiter_of(waits, thread), event);
    } else if (event->kind == STREAM_WAIT_END) {
        take_end(waits, waiter_of(waits, thread), event);
    } else if (event->kind == STREAM_RELEASE) {
        release(waits, thread, event);
    } else if (event->kind == STREAM_OBJECT_MADE && has_kind) {
        wait_objects_make(&waits->objects, thread->process_id, (enum wait_kind)event->operands[1],
                          event->operands[0], event->stack);
    } else if (event->kind == STREAM_HELD_LOCKS) {
        share_held_locks(waits, waiter_of(waits, thread), event->operands[0]);
    } else if (event->kind == STREAM_EXIT) {
        map_set(
            &waits->exit_times, thread->process_id,
            (uint32_t)(recorder_elapsed_ns(recorder_of(waits), event->time_ns) / NS_PER_MS + 1));
    } else if (event->kind == STREAM_GAP && waiter_of(waits, thread)->object) {
        leave(waiter_of(waits, thread));
    }
}

static void label(void *self, struct sample *row) {
    const struct waiter *waiter = find_waiter(self, row->thread);
    if (waiter && waiter->object && wait_kind_spins(waiter->kind))
        row->object = waiter->piece.object;
}

static uint32_t held_count(const struct waiter *waiter) {
    uint32_t count = waiter->held ? waiter->held->count : 0;
    return MIN(count, HELD_LOCK_LIMIT);
}

/* Taking a lock that is free must be quick, so only the caller is known. */
static uint32_t taking_stack(struct waits *waits, const struct waiter *member,
                             struct held_lock lock) {
    const struct thread *thread =
        tracker_find_task(waits->annotations->tracker, member->thread->task_id);
    const struct mapping *mapping =
        thread ? address_space_find(&thread->process->space, lock.return_address - 1) : NULL;
    frame_code frames[] = {mapping ? mapping_frame(mapping, lock.return_address - 1)
                                   : frame_make(0, MARKER_UNKNOWN),
                           frame_make(0, MARKER_INCOMPLETE)};
    return stack_table_add(&waits->annotations->stacks,
                           (struct frame_list){frames, COUNT_OF(frames)});
}

/* For a lock that is not being released. */
static void look_for_holder(struct waits *waits, struct waiter *waiter) {
    VECTOR_FOR_EACH (other, &waits->waiters.list)
        for (uint32_t i = 0;
             (*other)->thread->process_id == waiter->thread->process_id && i < held_count(*other);
             i++)
            if ((*other)->held->locks[i].object == waiter->object->address)
                waiter->piece.holder = taking_stack(waits, waiter, (*other)->held->locks[i]);
}

static void write_held_locks(struct waits *waits, const struct waiter *waiter, uint64_t time_ns) {
    for (uint32_t i = 0; i < held_count(waiter); i++) {
        struct held_lock held = waiter->held->locks[i];
        uint32_t stack = taking_stack(waits, waiter, held);
        struct wait_object *lock = wait_objects_use(&waits->objects, waiter->thread->process_id,
                                                    WAIT_MUTEX, held.object, stack);
        wait_rows_write(
            waits->annotations, SERIES_HELD,
            (struct sample){time_ns, .thread = waiter->thread->id, .stack = stack,
                            .object = wait_objects_store(&waits->objects, lock, waiter->thread)},
            0);
    }
}

/* Without perf, the end of a process is noticed late, and its own last event tells better. */
static void abandon(struct waits *waits, struct waiter *waiter, uint64_t time_ns) {
    if (waiter->has_exited)
        return;
    waiter->has_exited = true;
    uint64_t exit_ms = map_get(&waits->exit_times, waiter->thread->process_id);
    if (exit_ms && waits->lacks_perf)
        time_ns = MIN(time_ns, recorder_of(waits)->origin_ns + exit_ms * NS_PER_MS);
    write_held_locks(waits, waiter, time_ns);
    if (!waiter->object)
        return;
    if (wait_kind_is_lock(waiter->kind))
        look_for_holder(waits, waiter);
    write_piece(waits, waiter, time_ns);
    struct sample blocked = waiter->piece;
    blocked.time_ns = waiter->begin_ns;
    blocked.count = 0;
    wait_rows_write(waits->annotations, SERIES_BLOCKED, blocked, 0);
    leave(waiter);
}

static void thread_exit(void *self, uint32_t thread, uint64_t time_ns) {
    struct waiter *waiter = find_waiter(self, thread);
    if (waiter)
        abandon(self, waiter, time_ns);
}

static void conclude(void *self, uint64_t time_ns) {
    VECTOR_FOR_EACH (waiter, &((struct waits *)self)->waiters.list)
        abandon(self, *waiter, time_ns);
}

static void stream_end(void *self, const struct annotated_thread *thread) {
    struct waits *waits = self;
    struct waiter *waiter = find_waiter(waits, thread->id);
    if (!waiter)
        return;
    abandon(waits, waiter, recorder_now_ns(recorder_of(waits)));
    if (waiter->object)
        leave(waiter);
    settle_late(waits, waiter, 0);
    wait_rows_flush(&waiter->rows, waits->annotations);
    if (waiter->held && thread->is_gone)
        pool_give_back(&waits->host->streams, waiter->held_block, 1);
    roster_remove(&waits->waiters, thread->id);
    free(waiter);
}

static void pause_waits(void *self, bool paused, uint64_t time_ns) {
    (void)paused;
    VECTOR_FOR_EACH (waiter, &((struct waits *)self)->waiters.list)
        if ((*waiter)->object)
            write_piece(self, *waiter, time_ns);
}

/* Input or output that has not returned may be at work, or preempted. Its end will tell. */
static bool may_be_no_wait(const struct waiter *waiter) {
    struct proc_schedule schedule;
    return (waiter->kind == WAIT_INPUT || waiter->kind == WAIT_OUTPUT) && waiter->piece.count &&
           proc_read_schedule(waiter->thread->task_id.pid, waiter->thread->task_id.tid,
                              &schedule) &&
           !schedule.is_asleep;
}

static void flush(void *self, uint64_t time_ns, bool final) {
    (void) final;
    struct waits *waits = self;
    VECTOR_FOR_EACH (each, &waits->waiters.list) {
        struct waiter *waiter = *each;
        bool is_lock = wait_kind_is_lock(waiter->kind);
        if (waiter->late_end_ns + LATEST_RELEASE_NS < time_ns)
            settle_late(waits, waiter, 0);
        if (waiter->object &&
            waiter->piece.time_ns + (is_lock ? OLDEST_LOCK_PIECE_NS : OLDEST_PIECE_NS) < time_ns &&
            !may_be_no_wait(waiter)) {
            if (is_lock)
                look_for_holder(waits, waiter);
            write_piece(waits, waiter, time_ns);
        }
        wait_rows_flush(&waiter->rows, waits->annotations);
    }
}

struct observing waits_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .label = label,
                                             .thread_exit = thread_exit,
                                             .stream_end = stream_end,
                                             .pause = pause_waits,
                                             .conclude = conclude,
                                             .flush = flush};
    struct waits *waits = memory_allocate(1, sizeof *waits);
    waits->annotations = waits->objects.annotations = &collector->annotations;
    waits->host = &collector->samplers.host;
    waits->lacks_perf = collector->samplers.runtime.tracks;
    return (struct observing){&observer, waits};
}
