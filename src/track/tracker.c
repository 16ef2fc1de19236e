#include "track/tracker.h"

#include "base/clock.h"
#include "track/proc_files.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

void tracker_init(struct tracker *tracker, struct recorder *recorder) {
    *tracker = (struct tracker){.recorder = recorder, .modules = {.recorder = recorder}};
    TAILQ_INIT(&tracker->processes);
    vector_push(&tracker->slots, NULL);
}

static void index_add(struct tracker *tracker, struct map *index, uint32_t key, void *object) {
    uint32_t slot = (uint32_t)tracker->slots.count;
    if (tracker->free_slots.count)
        slot = tracker->free_slots.items[--tracker->free_slots.count];
    else
        vector_push(&tracker->slots, NULL);
    tracker->slots.items[slot] = object;
    map_set(index, key, slot);
}

static void *index_find(const struct tracker *tracker, const struct map *index, uint32_t key) {
    return tracker->slots.items[map_get(index, key)];
}

static void index_remove(struct tracker *tracker, struct map *index, uint32_t key) {
    vector_push(&tracker->free_slots, map_get(index, key));
    map_remove(index, key);
}

static void copy_name(char name[THREAD_NAME_SIZE], const char *text) {
    size_t length = strnlen(text, THREAD_NAME_SIZE - 1);
    memmove(name, text, length);
    name[length] = 0;
}

/* `end_ns` is 0 for a thread that goes on. */
static void write_thread(struct tracker *tracker, struct thread *thread, uint64_t end_ns) {
    const struct recorder *recorder = tracker->recorder;
    if ((recorder->paused || thread->process->ended_in_pause) && !thread->stored)
        return;
    thread->stored = true;
    struct journal_thread record = {
        .id = thread->id,
        .process = thread->process->id,
        .pid = thread->process->pid,
        .tid = thread->tid,
        .name = thread->name,
        .process_name = thread->process->name,
        .begin_ns = recorder_elapsed_ns(recorder, thread->begin_ns),
        .end_ns = end_ns ? recorder_elapsed_ns(recorder, end_ns) | 1 : 0,
        .continues = thread->continues,
    };
    journal_write_thread(recorder->journal, &record);
}

static void remove_thread(struct tracker *tracker, struct thread *thread, uint64_t end_ns) {
    if (end_ns && tracker->watcher.self)
        tracker->watcher.end(tracker->watcher.self, thread, end_ns);
    if (end_ns)
        write_thread(tracker, thread, end_ns);
    tracker->ended_thread_count++;
    LIST_REMOVE(thread, link);
    index_remove(tracker, &tracker->by_tid, thread->tid);
    free(thread);
}

static void remove_threads(struct tracker *tracker, struct process *process, uint64_t end_ns) {
    for (struct thread *thread = LIST_FIRST(&process->threads), *next; thread; thread = next) {
        next = LIST_NEXT(thread, link);
        remove_thread(tracker, thread, end_ns);
    }
}

static void read_code_map(struct tracker *tracker, struct process *process) {
    generated_code_read_map(&process->code, tracker->recorder->journal, process->pid,
                            tracker->recorder->started_unix_ns);
}

/* `end_ns` is 0 where nothing is to be stored. */
static void end_image(struct tracker *tracker, struct process *process, uint64_t end_ns) {
    for (const struct thread *thread = LIST_FIRST(&process->threads);
         thread && end_ns && tracker->on_thread_exit; thread = LIST_NEXT(thread, link))
        tracker->on_thread_exit(tracker->listener, thread->id, end_ns, false);
    remove_threads(tracker, process, end_ns);
    if (end_ns)
        read_code_map(tracker, process);
    generated_code_deinit(&process->code);
    address_space_deinit(&process->space);
    address_space_deinit(&process->initial_space);
}

static void remove_process(struct tracker *tracker, struct process *process, uint64_t end_ns) {
    end_image(tracker, process, end_ns);
    TAILQ_REMOVE(&tracker->processes, process, link);
    index_remove(tracker, &tracker->by_pid, process->pid);
    free(process);
}

void tracker_deinit(struct tracker *tracker) {
    for (struct process *process = TAILQ_FIRST(&tracker->processes), *next; process;
         process = next) {
        next = TAILQ_NEXT(process, link);
        remove_process(tracker, process, 0);
    }
    module_table_deinit(&tracker->modules);
    map_deinit(&tracker->by_pid);
    map_deinit(&tracker->by_tid);
    vector_deinit(&tracker->slots);
    vector_deinit(&tracker->free_slots);
}

static bool is_ignored(const struct tracker *tracker, uint32_t pid) {
    return tracker->only_pid && pid != tracker->only_pid;
}

static struct process *add_process(struct tracker *tracker, uint32_t pid, const char *name) {
    struct process *process = memory_allocate(1, sizeof *process);
    process->id = ++tracker->process_count;
    process->pid = pid;
    copy_name(process->name, name);
    TAILQ_INSERT_TAIL(&tracker->processes, process, link);
    index_add(tracker, &tracker->by_pid, pid, process);
    return process;
}

static struct thread *add_thread(struct tracker *tracker, struct process *process, uint32_t tid,
                                 const char *name, uint64_t time_ns, bool continues) {
    struct thread *thread = memory_allocate(1, sizeof *thread);
    *thread = (struct thread){.id = ++tracker->thread_count,
                              .tid = tid,
                              .process = process,
                              .begin_ns = time_ns,
                              .continues = continues};
    copy_name(thread->name, name);
    /* One is there if its exit was lost and its id reused. */
    struct thread *stale = index_find(tracker, &tracker->by_tid, tid);
    if (stale)
        remove_thread(tracker, stale, time_ns);
    LIST_INSERT_HEAD(&process->threads, thread, link);
    index_add(tracker, &tracker->by_tid, tid, thread);
    write_thread(tracker, thread, 0);
    if (tracker->watcher.self)
        tracker->watcher.begin(tracker->watcher.self, thread);
    return thread;
}

struct thread *tracker_find_thread(const struct tracker *tracker, uint32_t tid) {
    return index_find(tracker, &tracker->by_tid, tid);
}

struct thread *tracker_find_task(const struct tracker *tracker, struct task_id task) {
    struct thread *thread = tracker_find_thread(tracker, task.tid);
    return thread && thread->process->pid == task.pid ? thread : NULL;
}

struct thread *tracker_thread(struct tracker *tracker, struct task_id task, uint64_t time_ns) {
    struct thread *thread = tracker_find_task(tracker, task);
    if (thread)
        return thread;
    if (is_ignored(tracker, task.pid))
        return NULL;
    struct process *process = index_find(tracker, &tracker->by_pid, task.pid);
    bool is_live = !tracker->modules.resolve_recorded;
    if (!process) {
        AUTO_FREE char *process_name = is_live ? proc_thread_name(task.pid, task.pid) : NULL;
        process = add_process(tracker, task.pid, process_name ? process_name : "[unknown]");
        if (is_live)
            tracker_read_mappings(tracker, process);
    }
    AUTO_FREE char *name = is_live ? proc_thread_name(task.pid, task.tid) : NULL;
    return add_thread(tracker, process, task.tid, name ? name : process->name, time_ns, false);
}

void tracker_fork(struct tracker *tracker, struct task_id parent, struct task_id child,
                  uint64_t time_ns) {
    /* Around an attach, a thread may be reported twice. */
    const struct thread *known = index_find(tracker, &tracker->by_tid, child.tid);
    if (is_ignored(tracker, child.pid) ||
        (known && known->process->pid == child.pid && known->begin_ns + NS_PER_S > time_ns))
        return;
    struct process *origin = index_find(tracker, &tracker->by_pid, parent.pid), *process = origin;
    if (!origin) {
        tracker_thread(tracker, child, time_ns);
        return;
    }
    const struct thread *creator = index_find(tracker, &tracker->by_tid, parent.tid);
    char name[THREAD_NAME_SIZE];
    copy_name(name, creator ? creator->name : origin->name);
    if (child.pid != parent.pid) {
        struct process *stale = index_find(tracker, &tracker->by_pid, child.pid);
        if (stale)
            remove_process(tracker, stale, time_ns);
        process = add_process(tracker, child.pid, origin->name);
        address_space_copy(&process->space, &origin->space);
        address_space_copy(&process->code.announced, &origin->code.announced);
        address_space_copy(&process->initial_space, &origin->initial_space);
    }
    add_thread(tracker, process, child.tid, name, time_ns, false);
}

void tracker_exec(struct tracker *tracker, uint32_t pid, const char *name, uint64_t time_ns) {
    if (is_ignored(tracker, pid))
        return;
    struct process *process = index_find(tracker, &tracker->by_pid, pid);
    bool continues = process;
    if (continues) {
        end_image(tracker, process, time_ns);
        process->id = ++tracker->process_count;
        process->ended_in_pause = false;
        copy_name(process->name, name);
    } else {
        process = add_process(tracker, pid, name);
    }
    add_thread(tracker, process, pid, name, time_ns, continues);
}

void tracker_rename(struct tracker *tracker, struct task_id task, const char *name,
                    uint64_t time_ns) {
    struct thread *thread = tracker_thread(tracker, task, time_ns);
    if (thread && !thread->named && strcmp(thread->name, name) != 0) {
        copy_name(thread->name, name);
        write_thread(tracker, thread, 0);
    }
}

void tracker_exit(struct tracker *tracker, struct task_id task, uint64_t time_ns) {
    struct thread *thread = index_find(tracker, &tracker->by_tid, task.tid);
    if (!thread)
        return;
    struct process *process = thread->process;
    if (tracker->on_thread_exit)
        tracker->on_thread_exit(tracker->listener, thread->id, time_ns, true);
    remove_thread(tracker, thread, time_ns);
    if (LIST_EMPTY(&process->threads))
        remove_process(tracker, process, time_ns);
}

void tracker_map(struct tracker *tracker, const struct mapping_report *report, uint64_t time_ns) {
    struct process *process = index_find(tracker, &tracker->by_pid, report->pid);
    if (!process && !is_ignored(tracker, report->pid))
        process =
            tracker_thread(tracker, (struct task_id){report->pid, report->pid}, time_ns)->process;
    if (!process)
        return;
    struct mapping mapping = module_table_resolve(&tracker->modules, report);
    address_space_map(&process->space, mapping);
    if (report->initial)
        address_space_map(&process->initial_space, mapping);
}

void tracker_unload(struct tracker *tracker, uint32_t pid) {
    struct process *process = index_find(tracker, &tracker->by_pid, pid);
    if (process) {
        address_space_copy(&process->space, &process->initial_space);
        process->mappings_read_ns = 0;
    }
}

void tracker_read_mappings(struct tracker *tracker, struct process *process) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    /* Through a live thread: once the first has ended, the process's own file is empty. */
    const struct thread *thread = LIST_FIRST(&process->threads);
    uint32_t tid = thread ? thread->tid : process->pid;
    if (!proc_read(tid, "maps", &text) || !text.size)
        proc_read(process->pid, "maps", &text);
    char *rest = buffer_text(&text);
    for (struct mapping_report report = {.pid = process->pid}; proc_next_mapping(&rest, &report);) {
        const struct mapping *known = address_space_find(
            &process->space,
            report.begin_address + (report.end_address - report.begin_address) / 2);
        if (!known || !known->module->image)
            address_space_map(&process->space, module_table_resolve(&tracker->modules, &report));
    }
}

static bool is_gone(const struct process *process) {
    return kill((pid_t)process->pid, 0) != 0 && errno == ESRCH;
}

void tracker_end_pause(struct tracker *tracker) {
    struct process *process;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        process->ended_in_pause = is_gone(process);
    }
}

void tracker_sweep(struct tracker *tracker, uint64_t time_ns) {
    for (struct process *process = TAILQ_FIRST(&tracker->processes), *next; process;
         process = next) {
        next = TAILQ_NEXT(process, link);
        bool gone = is_gone(process);
        if (gone && process->seen_gone)
            remove_process(tracker, process, time_ns);
        else
            process->seen_gone = gone;
    }
}

void tracker_store_threads(struct tracker *tracker) {
    struct process *process;
    struct thread *thread;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        LIST_FOREACH(thread, &process->threads, link) {
            write_thread(tracker, thread, 0);
        }
    }
}

bool tracker_has_process(const struct tracker *tracker, uint32_t pid) {
    return map_get(&tracker->by_pid, pid);
}

void tracker_store_thread(struct tracker *tracker, struct thread *thread) {
    if (!thread->stored) {
        thread->stored = true;
        write_thread(tracker, thread, 0);
    }
}

void tracker_name_thread(struct tracker *tracker, uint32_t tid, const char *name) {
    struct thread *thread = index_find(tracker, &tracker->by_tid, tid);
    if (thread && !(thread->named && strncmp(thread->name, name, THREAD_NAME_SIZE - 1) == 0)) {
        thread->named = true;
        copy_name(thread->name, name);
        write_thread(tracker, thread, 0);
    }
}

void tracker_name_code(struct tracker *tracker, uint32_t pid, uint64_t address, uint64_t size,
                       const char *name) {
    struct process *process = index_find(tracker, &tracker->by_pid, pid);
    if (process)
        generated_code_announce(&process->code, &tracker->modules,
                                (struct mapping){address, address + size}, name);
}

void tracker_conclude(struct tracker *tracker) {
    struct process *process;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        read_code_map(tracker, process);
    }
}
