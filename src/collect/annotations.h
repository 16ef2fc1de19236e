/* What a program's annotations mean: which task and frame each thread is in, and what is recorded.
 * Events arrive in order of time, among the samples. */
#pragma once

#include "base/roster.h"
#include "collect/annotation_faults.h"
#include "collect/counters.h"
#include "collect/frames.h"
#include "collect/observer.h"
#include "collect/stack_table.h"
#include "collect/task_table.h"
#include "track/tracker.h"
#include "wire/stream.h"

/* Past this depth, the outermost task counts as never ended. */
#define ANNOTATION_DEPTH_LIMIT 256
#define ANNOTATION_MARK_LIMIT 100000

struct open_task {
    struct beginning beginning;
    uint64_t key; /* 0 if it ends by nesting */
    uint32_t name, task, frame;
    bool in_selected_frame;
};

struct annotated_thread {
    uint32_t id, process_id; /* the tracker's */
    struct task_id task_id;
    struct frames *frames; /* its process's */
    bool begins_frames;
    bool is_gone; /* at the end of its stream: else the run ended first */
    uint64_t last_seen_ns;
    VECTOR(struct open_task) open; /* outermost first */
};

struct annotation {
    enum stream_kind kind;
    union {
        uint32_t name;  /* in the task table; 0 for a null name */
        uint32_t stack; /* of a wrapper's event: in the stack table, or 0 */
    };
    uint64_t time_ns;
    uint64_t operands[2];
    uint64_t
        early_ns; /* how far its own stamp lies before `time_ns`, which never falls in a thread */
    unsigned slot;
    /* The words that follow STREAM_MPI_RECORD, or those of a run of STREAM_MPI_AGAIN. The first
     * operand counts them. */
    const uint64_t *record;
};

struct annotations {
    struct tracker *tracker;
    struct task_table tasks;
    struct counters counters;
    struct stack_table stacks;
    struct observers observers;
    ROSTER(struct annotated_thread) threads; /* the live ones */
    ROSTER(struct frames) processes;
    uint64_t faults[FAULT_COUNT];
    uint64_t mark_count;
    bool detached;  /* the program asked for the collection to end */
    bool cut_short; /* the collection ended before the program, so an open task is no fault */
};

void annotations_init(struct annotations *annotations, struct tracker *tracker,
                      const struct collect_selection *selection);
void annotations_deinit(struct annotations *annotations);

/* The thread is valid until annotations_end_thread, which ends what it left open. */
struct annotated_thread *annotations_add_thread(struct annotations *annotations,
                                                struct thread *thread);
void annotations_end_thread(struct annotations *annotations, struct annotated_thread *thread);

void annotations_apply(struct annotations *annotations, struct annotated_thread *thread,
                       const struct annotation *event);

/* Sets what `row->thread` is in now: task, frame, and what the observers know. False if the
 * selection leaves the row out. */
bool annotations_label(struct annotations *annotations, uint32_t process_id, struct sample *row);

/* After the last thread: ends the open frames, and notes the faults and what never appeared. */
void annotations_conclude(struct annotations *annotations);
