#include "collect/annotations.h"

#include <inttypes.h>
#include <string.h>

/* Destructors may still annotate after this, so nothing is ended yet. */
static void note_exit(void *listener, uint32_t thread_id, uint64_t time_ns, bool saw_exit) {
    struct annotations *annotations = listener;
    OBSERVERS_CALL(&annotations->observers, thread_exit, thread_id, time_ns);
    struct annotated_thread *thread = roster_find(&annotations->threads, thread_id);
    if (thread && saw_exit)
        thread->last_seen_ns = time_ns;
}

void annotations_init(struct annotations *annotations, struct tracker *tracker,
                      const struct collect_selection *selection) {
    *annotations = (struct annotations){tracker};
    tracker->on_thread_exit = note_exit;
    tracker->listener = annotations;
    task_table_init(&annotations->tasks, tracker->recorder, selection);
}

static void free_thread(struct annotated_thread *thread) {
    vector_deinit(&thread->open);
    free(thread);
}

void annotations_deinit(struct annotations *annotations) {
    observers_deinit(&annotations->observers);
    stack_table_deinit(&annotations->stacks);
    VECTOR_FOR_EACH (thread, &annotations->threads.list)
        free_thread(*thread);
    VECTOR_FOR_EACH (frames, &annotations->processes.list) {
        vector_deinit(&(*frames)->open);
        free(*frames);
    }
    roster_deinit(&annotations->threads);
    roster_deinit(&annotations->processes);
    counters_deinit(&annotations->counters);
    task_table_deinit(&annotations->tasks);
}

struct annotated_thread *annotations_add_thread(struct annotations *annotations,
                                                struct thread *thread) {
    struct frames *frames = roster_find(&annotations->processes, thread->process->id);
    if (!frames) {
        frames = memory_allocate(1, sizeof *frames);
        roster_add(&annotations->processes, thread->process->id, frames);
    }
    struct annotated_thread *added = memory_allocate(1, sizeof *added);
    *added = (struct annotated_thread){
        thread->id, thread->process->id, {thread->process->pid, thread->tid}, frames};
    roster_add(&annotations->threads, thread->id, added);
    tracker_store_thread(annotations->tracker, thread);
    return added;
}

static struct beginning begin_at(const struct annotations *annotations, uint64_t time_ns) {
    const struct recorder *recorder = annotations->tracker->recorder;
    return (struct beginning){time_ns, recorder->paused ? recorder->pause_count : 0};
}

/* A run is stored whole if any part of it was recorded. Gaudi, for one, resumes just inside. */
static void store_run(struct annotations *annotations, struct beginning beginning, uint64_t end_ns,
                      struct task_run run) {
    struct recorder *recorder = annotations->tracker->recorder;
    if (recorder->paused && beginning.pause_number == recorder->pause_count)
        return;
    run.begin_ns = recorder_elapsed_ns(recorder, beginning.time_ns);
    run.duration_ns = end_ns > beginning.time_ns ? end_ns - beginning.time_ns : 0;
    if (journal_write_run(recorder->journal, &run))
        recorder_make_room(recorder, end_ns);
}

static uint32_t innermost_task(const struct annotated_thread *thread) {
    return thread->open.count ? vector_last(&thread->open)->task : 0;
}

static uint32_t frame_of(const struct frames *frames, const struct annotated_thread *thread) {
    return frames_current(frames, thread && thread->begins_frames ? thread->id : 0);
}

static void end_task(struct annotations *annotations, struct annotated_thread *thread, size_t index,
                     uint64_t time_ns) {
    struct open_task *open = thread->open.items, *ended = &open[index];
    if (ended->in_selected_frame && annotations->tasks.selected.items[ended->task])
        store_run(
            annotations, ended->beginning, time_ns,
            (struct task_run){.thread = thread->id, .task = ended->task, .frame = ended->frame});
    /* Tasks that overlap its end are no longer within it. */
    for (thread->open.count--; index < thread->open.count; index++) {
        open[index] = open[index + 1];
        open[index].task = task_table_child(&annotations->tasks, index ? open[index - 1].task : 0,
                                            open[index].name);
    }
}

static void end_frame(struct annotations *annotations, struct frames *frames,
                      const struct open_frame *frame, uint64_t time_ns) {
    if (frames_selects(frames, annotations->tasks.selection, frame->number))
        store_run(annotations, frame->beginning, time_ns,
                  (struct task_run){.thread = frame->thread, .frame = frame->number});
    frames_remove(frames, frame);
}

static void abandon_tasks(struct annotations *annotations, struct annotated_thread *thread) {
    annotations->faults[FAULT_NEVER_ENDED] += annotations->cut_short ? 0 : thread->open.count;
    while (thread->open.count)
        end_task(annotations, thread, thread->open.count - 1, thread->last_seen_ns);
}

void annotations_end_thread(struct annotations *annotations, struct annotated_thread *thread) {
    OBSERVERS_CALL(&annotations->observers, stream_end, thread);
    abandon_tasks(annotations, thread);
    struct frames *frames = thread->frames;
    const struct open_frame *own = frames_find(frames, thread->id);
    if (own)
        end_frame(annotations, frames, own, thread->last_seen_ns);
    frames->last_seen_ns = MAX(frames->last_seen_ns, thread->last_seen_ns);
    roster_remove(&annotations->threads, thread->id);
    free_thread(thread);
}

static uint32_t name_of(struct annotations *annotations, const struct annotation *event) {
    if (event->name)
        return event->name;
    annotations->faults[FAULT_NULL_NAME]++;
    return task_table_name(&annotations->tasks, "[unnamed]");
}

static const char *text_of(struct annotations *annotations, const struct annotation *event) {
    uint32_t name = name_of(annotations, event);
    return interner_string(&annotations->tasks.names, name);
}

static void begin_task(struct annotations *annotations, struct annotated_thread *thread,
                       const struct annotation *event) {
    if (thread->open.count == ANNOTATION_DEPTH_LIMIT) {
        annotations->faults[FAULT_NEVER_ENDED]++;
        end_task(annotations, thread, 0, event->time_ns);
    }
    uint32_t name = name_of(annotations, event), frame = frame_of(thread->frames, thread);
    vector_push(&thread->open,
                (struct open_task){
                    begin_at(annotations, event->time_ns), event->operands[0], name,
                    task_table_child(&annotations->tasks, innermost_task(thread), name), frame,
                    frames_selects(thread->frames, annotations->tasks.selection, frame)});
}

static bool end_by_key(struct annotations *annotations, struct annotated_thread *thread,
                       const struct annotation *event) {
    for (size_t i = thread->open.count; i-- > 0;) {
        if (thread->open.items[i].key == event->operands[0]) {
            end_task(annotations, thread, i, event->time_ns);
            return true;
        }
    }
    return false;
}

/* A task with a key may be ended by another thread of its process. */
static void match_end(struct annotations *annotations, struct annotated_thread *thread,
                      const struct annotation *event) {
    if (end_by_key(annotations, thread, event))
        return;
    for (size_t i = 0; event->operands[0] && i < annotations->threads.list.count; i++) {
        struct annotated_thread *other = annotations->threads.list.items[i];
        if (other->frames == thread->frames && end_by_key(annotations, other, event))
            return;
    }
    annotations->faults[FAULT_END_WITHOUT_BEGIN]++;
}

/* ITT's repeated begins and ends of one frame count once, as Gaudi needs. Its keys have the top bit
 * set, so they differ from those of sonde.h's frames, which belong to their thread. */
static void apply_frame(struct annotations *annotations, struct annotated_thread *thread,
                        const struct annotation *event) {
    struct frames *frames = thread->frames;
    bool is_own = !event->operands[0], begins = event->kind == STREAM_FRAME_BEGIN;
    uint64_t key = is_own ? thread->id : event->operands[0];
    const struct open_frame *open = frames_find(frames, key);
    if (open && begins && !is_own)
        return;
    if (open)
        end_frame(annotations, frames, open, event->time_ns);
    annotations->faults[FAULT_END_WITHOUT_BEGIN] += !open && !begins && is_own;
    if (!begins)
        return;
    if (frames->open.count == FRAMES_OPEN_LIMIT) {
        annotations->faults[FAULT_NEVER_ENDED]++;
        end_frame(annotations, frames, frames->open.items, event->time_ns);
    }
    thread->begins_frames = true;
    frames->begun += frames->begun < FRAME_NUMBER_LIMIT;
    vector_push(&frames->open, (struct open_frame){begin_at(annotations, event->time_ns), key,
                                                   frames->begun, thread->id});
}

static void add_mark(struct annotations *annotations, const struct annotation *event) {
    struct recorder *recorder = annotations->tracker->recorder;
    struct journal_mark mark = {recorder_elapsed_ns(recorder, event->time_ns), MARK_PLAIN,
                                text_of(annotations, event)};
    if (recorder->paused)
        return;
    if (annotations->mark_count++ < ANNOTATION_MARK_LIMIT)
        journal_write_mark(recorder->journal, &mark);
    else
        annotations->faults[FAULT_EXCESS_MARK]++;
}

static void update_counter(struct annotations *annotations, const struct annotated_thread *thread,
                           const struct annotation *event) {
    uint32_t name = name_of(annotations, event);
    double value = real_from_bits(event->operands[0]);
    counters_update(&annotations->counters, map_pair(thread->process_id, name),
                    interner_string(&annotations->tasks.names, name),
                    event->kind == STREAM_COUNTER_ADD, value,
                    !annotations->tracker->recorder->paused);
}

static void apply_pause(struct annotations *annotations, struct recorder *recorder,
                        const struct annotation *event) {
    annotations->detached |= event->kind == STREAM_DETACH;
    bool paused = event->kind == STREAM_PAUSE || annotations->detached;
    if (recorder->held || paused == recorder->paused)
        return;
    recorder_set_paused(recorder, paused, event->time_ns);
    if (recorder->pause_count <= MARKED_PAUSE_LIMIT)
        journal_write_mark(recorder->journal,
                           &(struct journal_mark){recorder_elapsed_ns(recorder, event->time_ns),
                                                  paused ? MARK_PAUSE : MARK_RESUME,
                                                  "by the program"});
}

void annotations_apply(struct annotations *annotations, struct annotated_thread *thread,
                       const struct annotation *event) {
    struct tracker *tracker = annotations->tracker;
    switch (event->kind) {
    case STREAM_BEGIN:
    case STREAM_BEGIN_KEYED:
        begin_task(annotations, thread, event);
        break;
    case STREAM_END:
    case STREAM_END_KEYED:
        match_end(annotations, thread, event);
        break;
    case STREAM_FRAME_BEGIN:
    case STREAM_FRAME_END:
        apply_frame(annotations, thread, event);
        break;
    case STREAM_DETACH:
    case STREAM_PAUSE:
    case STREAM_RESUME:
        apply_pause(annotations, tracker->recorder, event);
        break;
    case STREAM_MARK:
        add_mark(annotations, event);
        break;
    case STREAM_THREAD_NAME:
        tracker_name_thread(tracker, thread->task_id.tid, text_of(annotations, event));
        break;
    case STREAM_COUNTER_SET:
    case STREAM_COUNTER_ADD:
        update_counter(annotations, thread, event);
        break;
    case STREAM_CODE:
        tracker_name_code(tracker, thread->task_id.pid, event->operands[0], event->operands[1],
                          text_of(annotations, event));
        break;
    case STREAM_GAP:
        abandon_tasks(annotations, thread);
        __attribute__((fallthrough));
    default:
        OBSERVERS_CALL(&annotations->observers, event, thread, event);
    }
    thread->last_seen_ns = event->time_ns;
}

bool annotations_label(struct annotations *annotations, uint32_t process_id,
                       struct sample *sample) {
    static const struct frames no_frames;
    struct annotated_thread *annotated = roster_find(&annotations->threads, sample->thread);
    const struct frames *frames = roster_find(&annotations->processes, process_id);
    frames = frames ? frames : &no_frames;
    if (annotated) {
        annotated->last_seen_ns = MAX(annotated->last_seen_ns, sample->time_ns);
        sample->task = innermost_task(annotated);
    }
    sample->frame = frame_of(frames, annotated);
    OBSERVERS_CALL(&annotations->observers, label, sample);
    return annotations->tasks.selected.items[sample->task] &&
           frames_selects(frames, annotations->tasks.selection, sample->frame);
}

void annotations_conclude(struct annotations *annotations) {
    struct recorder *recorder = annotations->tracker->recorder;
    uint32_t most_frames = 0;
    VECTOR_FOR_EACH (frames, &annotations->processes.list) {
        most_frames = MAX(most_frames, (*frames)->begun);
        while ((*frames)->open.count)
            end_frame(annotations, *frames, vector_last(&(*frames)->open), (*frames)->last_seen_ns);
    }
    const struct collect_selection *selection = annotations->tasks.selection;
    if (most_frames < selection->start_frame)
        recorder_note(recorder,
                      "Frame %" PRIu32 " of --start-frame never began: the program had %" PRIu32
                      " frames.",
                      selection->start_frame, most_frames);
    else if (selection->stop_frame && !most_frames)
        recorder_note(recorder, "The program had no frames, so --stop-frame had no effect.");
    if (annotations->detached)
        recorder_note(recorder, "The program ended the recording with __itt_detach, and the rest "
                                "of the run counts as paused.");
    task_table_conclude(&annotations->tasks);
    annotation_faults_store(annotations->faults, recorder);
}
