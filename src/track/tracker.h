/* The processes and threads of a run as they are now, each process with its address space. An event
 * about an unknown thread makes it known, so lost or missing events do no lasting harm. */
#pragma once

#include "track/generated_code.h"

#include <sys/queue.h>

#define THREAD_NAME_SIZE 64

struct process {
    uint32_t id, pid;
    char name[THREAD_NAME_SIZE];
    struct address_space space;
    struct generated_code code;
    /* Where the runtime reports the mappings: */
    struct address_space initial_space;
    uint64_t mappings_read_ns;
    bool seen_gone, ended_in_pause;
    bool has_rank; /* by its environment, and the journal says so */
    LIST_HEAD(, thread) threads;
    TAILQ_ENTRY(process) link;
};

struct thread {
    uint32_t id, tid;
    struct process *process;
    char name[THREAD_NAME_SIZE];
    uint64_t begin_ns;
    bool continues;
    bool stored; /* the journal has it; one that comes and goes during a pause is never stored */
    bool named;  /* by an annotation, which beats the kernel's name */
    bool ticking;
    uint8_t young_samples_left;
    uint64_t deep_since_tick_ns; /* that perf has seen on deep stacks since the tick last did */
    LIST_ENTRY(thread) link;
};

/* Is told of every thread's beginning and end, whatever the cause. */
struct thread_watcher {
    void (*begin)(void *self, struct thread *thread);
    void (*end)(void *self, const struct thread *thread, uint64_t time_ns);
    void *self; /* NULL if there is no watcher */
};

struct tracker {
    struct recorder *recorder;
    struct module_table modules;
    TAILQ_HEAD(, process) processes; /* a parent comes before its children */
    struct map by_pid, by_tid;       /* to an index in `slots` */
    VECTOR(void *) slots;
    u32_vector free_slots;
    uint32_t process_count, thread_count; /* that there have been */
    uint32_t ended_thread_count;
    uint32_t only_pid; /* if set, other processes are ignored */
    /* If set, it is told when a thread exits, or else that it is gone with its process's image. */
    void (*on_thread_exit)(void *listener, uint32_t thread_id, uint64_t time_ns, bool saw_exit);
    void *listener;
    struct thread_watcher watcher;
};

void tracker_init(struct tracker *tracker, struct recorder *recorder);
void tracker_deinit(struct tracker *tracker);

struct task_id {
    uint32_t pid, tid;
};

/* NULL if its process is ignored. Valid until the thread's exit or its process's exec. */
struct thread *tracker_thread(struct tracker *tracker, struct task_id task, uint64_t time_ns);

/* NULL if it is not known, or has ended. */
struct thread *tracker_find_thread(const struct tracker *tracker, uint32_t tid);
/* Likewise, and NULL if its id has passed to a thread of another process. */
struct thread *tracker_find_task(const struct tracker *tracker, struct task_id task);

void tracker_fork(struct tracker *tracker, struct task_id parent, struct task_id child,
                  uint64_t time_ns);
void tracker_exec(struct tracker *tracker, uint32_t pid, const char *name, uint64_t time_ns);
void tracker_rename(struct tracker *tracker, struct task_id task, const char *name,
                    uint64_t time_ns);
void tracker_exit(struct tracker *tracker, struct task_id task, uint64_t time_ns);
void tracker_map(struct tracker *tracker, const struct mapping_report *report, uint64_t time_ns);

/* Forgets the mappings that came after the process's start. */
void tracker_unload(struct tracker *tracker, uint32_t pid);

/* Adds the mappings that /proc shows and the process's space lacks. */
void tracker_read_mappings(struct tracker *tracker, struct process *process);
/* Without perf, nothing reports the end of a process. This ends those that were gone at the last
 * call too, whose records have therefore all been delivered. */
void tracker_sweep(struct tracker *tracker, uint64_t time_ns);
/* For annotations. They ignore a thread or process that has ended. */
void tracker_name_thread(struct tracker *tracker, uint32_t tid, const char *name);
void tracker_name_code(struct tracker *tracker, uint32_t pid, uint64_t address, uint64_t size,
                       const char *name);
/* At the end of the run: names the generated code of the processes that live on. */
void tracker_conclude(struct tracker *tracker);

/* Stores a thread that began during a pause. */
void tracker_store_thread(struct tracker *tracker, struct thread *thread);
/* Before a resume. Processes that have gone, and are not yet known to have, stay unstored. */
void tracker_end_pause(struct tracker *tracker);
/* After a pause. */
void tracker_store_threads(struct tracker *tracker);
bool tracker_has_process(const struct tracker *tracker, uint32_t pid);
