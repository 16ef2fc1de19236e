#include "collect/states.h"

#include "collect/state_table.h"

static void destroy(void *self) {
    struct state_table *table = self;
    table->collector->tracker.watcher = (struct thread_watcher){0};
    state_table_deinit(table);
    free(table);
}

static void begin_thread(void *self, struct thread *thread) {
    state_table_add(self, thread);
}

static void end_thread(void *self, const struct thread *ended, uint64_t time_ns) {
    struct state_thread *thread = state_table_find(self, ended->id);
    if (!thread)
        return;
    thread->table->method->end_thread(thread, time_ns, false);
    state_table_remove(thread);
}

static void take_switch(void *self, uint32_t tid, enum perf_switch kind, uint64_t time_ns) {
    static const enum thread_place places[] = {[SWITCH_IN] = PLACE_CPU,
                                               [SWITCH_PREEMPTED] = PLACE_READY,
                                               [SWITCH_BLOCKED] = PLACE_BLOCKED};
    struct state_table *table = self;
    if (kind == SWITCH_LOST) {
        recorder_note(
            &table->collector->recorder,
            "The collector fell behind, and the kernel dropped records, so thread states and Other "
            "Blocking are inexact there; leave it a CPU, or raise `ulimit -l`.");
        state_switches_doubt(table);
        return;
    }
    const struct thread *known = tracker_find_thread(&table->collector->tracker, tid);
    struct state_thread *thread = known ? state_table_find(table, known->id) : NULL;
    if (thread)
        state_switches_move(thread, places[kind], time_ns);
}

static void begin_wait(struct state_thread *thread, enum wait_kind kind, uint64_t time_ns) {
    if (thread->in_openmp_wait && kind < WAIT_FIRST_OPENMP)
        return;
    thread->table->method->change_wait(thread, wait_kind_spins(kind) ? IN_SPINNING_WAIT : IN_WAIT,
                                       false, time_ns);
    thread->in_openmp_wait = kind >= WAIT_FIRST_OPENMP;
    thread->blocked.last_begin_ns = 0;
}

static void end_wait(struct state_thread *thread, bool retracts, uint64_t time_ns) {
    if (thread->wait)
        thread->table->method->change_wait(thread, NOT_IN_WAIT, retracts, time_ns);
    thread->in_openmp_wait = false;
}

static void take_event(void *self, const struct annotated_thread *source,
                       const struct annotation *event) {
    struct state_table *table = self;
    struct state_thread *thread = state_table_find(table, source->id);
    if (!thread)
        return;
    if (event->kind == STREAM_WAIT_BEGIN && event->operands[1] < WAIT_KIND_COUNT) {
        begin_wait(thread, (enum wait_kind)event->operands[1], event->time_ns);
    } else if (event->kind == STREAM_WAIT_END) {
        if (thread->in_openmp_wait == (event->operands[0] == WAIT_OPENMP_DONE))
            end_wait(thread, event->operands[0] == WAIT_NOT_BLOCKED, event->time_ns);
    } else if (event->kind == STREAM_GAP) {
        end_wait(thread, false, event->time_ns);
    } else if (event->kind == STREAM_EXIT) {
        for (const struct thread *other = LIST_FIRST(&thread->thread->process->threads); other;
             other = LIST_NEXT(other, link)) {
            struct state_thread *sibling = state_table_find(table, other->id);
            if (sibling && sibling != thread)
                sibling->blocked.outlasts_exit = sibling->blocked.is_blocked;
        }
    }
}

static void take_pause(void *self, bool paused, uint64_t time_ns) {
    (void)paused;
    struct state_table *table = self;
    table->method->settle(table, time_ns, true);
}

static void drained(void *self, uint64_t time_ns) {
    struct state_table *table = self;
    table->method->drained(table, time_ns);
}

static void conclude(void *self, uint64_t time_ns) {
    struct state_table *table = self;
    while (table->threads.list.count) {
        struct state_thread *thread = *vector_last(&table->threads.list);
        table->method->end_thread(thread, time_ns, true);
        state_table_remove(thread);
    }
    table->method->settle(table, time_ns, true);
    blocking_conclude(&table->blocking, time_ns);
}

static void flush(void *self, uint64_t time_ns, bool final) {
    struct state_table *table = self;
    table->method->settle(table, time_ns, final);
    state_table_flush(table);
}

static void describe(struct collector *collector) {
    if (!collector->samplers.has_perf)
        journal_write_fact(collector->recorder.journal, FACT_STATES_ESTIMATED, "1");
    if (collector->target.attached)
        recorder_note(&collector->recorder,
                      "After an attach, waits are those that the kernel sees: a lock is only a "
                      "Futex, holders and OpenMP regions are unknown, and spinning counts as "
                      "running; start the program under Sonde to see those.");
}

struct observing states_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .pause = take_pause,
                                             .drained = drained,
                                             .conclude = conclude,
                                             .flush = flush};
    struct state_table *table = memory_allocate(1, sizeof *table);
    state_table_init(table, collector,
                     collector->samplers.has_perf ? &state_switches : &state_polls);
    collector->tracker.watcher = (struct thread_watcher){begin_thread, end_thread, table};
    collector->samplers.perf.on_switch = take_switch;
    collector->samplers.perf.listener = table;
    for (struct process *process = TAILQ_FIRST(&collector->tracker.processes); process;
         process = TAILQ_NEXT(process, link))
        for (struct thread *thread = LIST_FIRST(&process->threads); thread;
             thread = LIST_NEXT(thread, link))
            state_table_add(table, thread);
    describe(collector);
    return (struct observing){&observer, table};
}
