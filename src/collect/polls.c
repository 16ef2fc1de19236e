#include "collect/polls.h"

#include "base/clock.h"
#include "collect/sighting.h"
#include "track/proc_files.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* The longer a run has lasted, the fewer looks a second it needs. */
#define SHORTEST_PERIOD_NS (8 * NS_PER_MS)
#define LONGEST_PERIOD_NS (100 * NS_PER_MS)
#define ROUNDS_FOR_EACH_DOUBLING 40
#define ROW_PERIOD_NS NS_PER_S
#define DRAIN_BUDGET_NS NS_PER_MS
/* What a hypervisor steals looks like sleep. Time that so many looks missed is taken for that. */
#define CHARGED_PERIOD_LIMIT 8

struct totals {
    uint64_t cpu_ns, ready_ns, slices;
};

struct sleep_sum {
    uint32_t stack;
    bool on_file;
    uint64_t time_ns;
};

struct polled_thread {
    uint32_t id, tid;
    uint64_t read_ns;
    struct totals totals;
    bool is_asleep; /* at `place`, when it was last read */
    bool is_place_sure;
    struct sleep_sum place;
    int64_t unseen_sleep_ns;
    /* Not yet in rows: */
    uint64_t span_ns, runnable_ns, ready_ns;
    VECTOR(struct sleep_sum) sleeps;
    uint32_t first_cpu, cpu_count;
};

struct polls {
    struct collector *collector;
    VECTOR(struct polled_thread) threads;
    struct map indexes; /* by id, counted from 1 */
    u32_vector round;   /* the tids that are yet to be looked at */
    uint64_t next_round_ns, written_ns;
    struct buffer text;
};

static void destroy(void *self) {
    struct polls *polls = self;
    VECTOR_FOR_EACH (thread, &polls->threads)
        vector_deinit(&thread->sleeps);
    vector_deinit(&polls->threads);
    map_deinit(&polls->indexes);
    vector_deinit(&polls->round);
    buffer_deinit(&polls->text);
    free(polls);
}

static bool read_totals(struct polls *polls, const struct thread *task, struct totals *totals) {
    if (!proc_read_thread(task->process->pid, task->tid, "schedstat", &polls->text))
        return false;
    char *rest;
    totals->cpu_ns = strtoull(buffer_text(&polls->text), &rest, 10);
    totals->ready_ns = strtoull(rest, &rest, 10);
    totals->slices = strtoull(rest, NULL, 10);
    return totals->slices;
}

static struct polled_thread *find_thread(struct polls *polls, const struct thread *task,
                                         struct totals totals, uint64_t now_ns) {
    uint32_t index = map_intern(&polls->indexes, task->id, (uint32_t)polls->threads.count + 1);
    if (index <= polls->threads.count)
        return &polls->threads.items[index - 1];
    struct polled_thread thread = {task->id, task->tid, now_ns, totals};
    /* Otherwise the kernel's totals began before the thread did, as the tracker knows it. */
    if (!task->continues && task->begin_ns > polls->collector->recorder.origin_ns &&
        task->begin_ns + totals.cpu_ns + totals.ready_ns <= now_ns + SHORTEST_PERIOD_NS)
        thread = (struct polled_thread){task->id, task->tid, MIN(task->begin_ns, now_ns)};
    vector_push(&polls->threads, thread);
    return vector_last(&polls->threads);
}

/* By the link alone: asking a file system about the file could block. */
static bool is_file(const struct thread *task, uint64_t descriptor) {
    AUTO_FREE char *path =
        memory_format("/proc/%" PRIu32 "/fd/%d", task->process->pid, (int)descriptor);
    char target[sizeof "/dev/"] = "";
    return readlink(path, target, sizeof target - 1) > 0 && *target == '/' &&
           strcmp(target, "/dev/") != 0;
}

static bool find_asleep(struct polls *polls, const struct thread *task,
                        struct polled_thread *thread) {
    struct collector *collector = polls->collector;
    struct sighting sighting;
    enum sighting_outcome outcome =
        sighting_make(&collector->attribution, task, &polls->text, &sighting);
    thread->place = (struct sleep_sum){0};
    if (outcome == SIGHTING_DENIED) {
        recorder_note(&collector->recorder,
                      "The kernel did not let Sonde look at blocked threads, so their waits all "
                      "count as other waiting; start the program under Sonde, or have "
                      "kernel.yama.ptrace_scope lowered.");
        struct proc_schedule schedule;
        return proc_read_schedule(task->process->pid, task->tid, &schedule) && schedule.is_asleep;
    }
    struct totals after;
    if (outcome == SIGHTING_MISSED || !read_totals(polls, task, &after) ||
        after.slices != thread->totals.slices)
        return false;
    u64_vector *frames = &collector->attribution.frames;
    OBSERVERS_CALL(&collector->annotations.observers, edit_stack, task->id, frames);
    thread->place.stack = stack_table_add(&collector->annotations.stacks,
                                          (struct frame_list){frames->items, frames->count});
    thread->place.on_file = (sighting.kind == WAIT_INPUT || sighting.kind == WAIT_OUTPUT) &&
                            is_file(task, sighting.object);
    return true;
}

static void charge(struct polled_thread *thread, uint64_t period_ns) {
    if (thread->unseen_sleep_ns <= 0)
        return;
    struct sleep_sum place = thread->place;
    place.time_ns = MIN((uint64_t)thread->unseen_sleep_ns, CHARGED_PERIOD_LIMIT * period_ns);
    thread->unseen_sleep_ns = 0;
    VECTOR_FOR_EACH (sum, &thread->sleeps) {
        if (sum->stack == place.stack && sum->on_file == place.on_file) {
            sum->time_ns += place.time_ns;
            return;
        }
    }
    vector_push(&thread->sleeps, place);
}

static void read_affinity(struct polled_thread *thread) {
    cpu_set_t allowed;
    if (sched_getaffinity((pid_t)thread->tid, sizeof allowed, &allowed) != 0)
        return;
    thread->cpu_count = (uint32_t)CPU_COUNT(&allowed);
    for (thread->first_cpu = 0;
         thread->first_cpu < CPU_SETSIZE - 1 && !CPU_ISSET(thread->first_cpu, &allowed);)
        thread->first_cpu++;
}

static void look_at(struct polls *polls, struct thread *task) {
    struct collector *collector = polls->collector;
    struct totals now;
    if (!read_totals(polls, task, &now))
        return;
    uint64_t now_ns = recorder_now_ns(&collector->recorder);
    struct polled_thread *thread = find_thread(polls, task, now, now_ns);
    struct totals before = thread->totals;
    uint64_t period_ns = now_ns - thread->read_ns;
    thread->totals = now;
    thread->read_ns = now_ns;
    struct sample row = {.thread = task->id};
    if (now.cpu_ns < before.cpu_ns || now.ready_ns < before.ready_ns ||
        collector->recorder.paused ||
        !annotations_label(&collector->annotations, task->process->id, &row)) {
        thread->is_asleep = false;
        return;
    }
    tracker_store_thread(&collector->tracker, task);
    uint64_t ready_ns = now.ready_ns - before.ready_ns;
    uint64_t runnable_ns = now.cpu_ns - before.cpu_ns + ready_ns;
    thread->span_ns += period_ns;
    thread->runnable_ns += runnable_ns;
    thread->ready_ns += ready_ns;
    thread->unseen_sleep_ns += (int64_t)period_ns - (int64_t)runnable_ns;
    /* The first look at a sleep may meet code that was mapped since the drain, so it is repeated.
     */
    bool is_same_sleep = thread->is_asleep && now.slices == before.slices;
    if (!is_same_sleep || !thread->is_place_sure) {
        thread->is_place_sure = is_same_sleep;
        read_affinity(thread);
        thread->is_asleep = find_asleep(polls, task, thread);
    }
    if (thread->is_asleep)
        charge(thread, period_ns);
}

static void drained(void *self, uint64_t time_ns) {
    struct polls *polls = self;
    struct collector *collector = polls->collector;
    if (time_ns >= polls->next_round_ns)
        collector->wished_drain_ns = 0;
    if (!polls->round.count && time_ns >= polls->next_round_ns) {
        uint64_t period_ns = collector->elapsed_ns / ROUNDS_FOR_EACH_DOUBLING;
        period_ns = MIN(MAX(period_ns, SHORTEST_PERIOD_NS), LONGEST_PERIOD_NS);
        polls->next_round_ns = time_ns + period_ns;
        /* Later on, the usual drains are often enough. */
        collector->wished_drain_ns =
            period_ns < samplers_drain_interval_ns(&collector->samplers)
                ? recorder_elapsed_ns(&collector->recorder, polls->next_round_ns)
                : 0;
        for (struct process *process = TAILQ_FIRST(&collector->tracker.processes); process;
             process = TAILQ_NEXT(process, link))
            for (struct thread *task = LIST_FIRST(&process->threads); task;
                 task = LIST_NEXT(task, link))
                vector_push(&polls->round, task->tid);
    }
    for (uint64_t until_ns = clock_now_ns() + DRAIN_BUDGET_NS; polls->round.count;) {
        struct thread *task =
            tracker_find_thread(&collector->tracker, polls->round.items[--polls->round.count]);
        if (task)
            look_at(polls, task);
        if (clock_now_ns() >= until_ns)
            break;
    }
}

/* The totals lag, so what exceeds the span is left for the next. Whole milliseconds pack well. */
static void write_schedule(struct recorder *recorder, struct polled_thread *thread) {
    while (thread->span_ns >= NS_PER_MS && thread->runnable_ns >= NS_PER_MS) {
        uint64_t span_ms = MIN(thread->span_ns, SPAN_LIMIT_NS) / NS_PER_MS;
        uint64_t runnable_ms = MIN(thread->runnable_ns / NS_PER_MS, span_ms);
        uint64_t ready_ms = MIN(thread->ready_ns / NS_PER_MS, runnable_ms);
        struct sample row = {recorder_elapsed_ns(recorder, thread->read_ns - thread->span_ns),
                             (uint32_t)(span_ms * NS_PER_MS),
                             thread->id,
                             .cpu = CPU_UNKNOWN,
                             .count = thread->cpu_count,
                             .value = (uint32_t)runnable_ms,
                             .value_high = (uint32_t)ready_ms,
                             .peer = thread->first_cpu};
        journal_write_row(recorder->journal, SERIES_SCHEDULE, &row);
        thread->span_ns -= span_ms * NS_PER_MS;
        thread->runnable_ns -= runnable_ms * NS_PER_MS;
        thread->ready_ns -= ready_ms * NS_PER_MS;
    }
    thread->span_ns = 0;
}

static void write_sleeps(const struct polls *polls, struct polled_thread *thread) {
    struct collector *collector = polls->collector;
    VECTOR_FOR_EACH (sum, &thread->sleeps) {
        struct sample row = {thread->read_ns - MIN(sum->time_ns, thread->read_ns),
                             .thread = thread->id,
                             .stack = stack_table_write(&collector->annotations.stacks, sum->stack,
                                                        thread->id, collector->recorder.journal),
                             .cpu = CPU_UNKNOWN, .value = sum->on_file};
        recorder_add_span(&collector->recorder, SERIES_SIGHTINGS, row, sum->time_ns);
    }
    thread->sleeps.count = 0;
}

/* A thread that has ended is written at once, while the journal still knows it. */
static void flush(void *self, uint64_t time_ns, bool final) {
    struct polls *polls = self;
    struct collector *collector = polls->collector;
    bool is_due = final || collector->recorder.paused ||
                  time_ns >= polls->written_ns + MIN(collector->elapsed_ns / 4, ROW_PERIOD_NS);
    polls->written_ns = is_due ? time_ns : polls->written_ns;
    for (size_t i = polls->threads.count; i-- > 0;) {
        struct polled_thread *thread = &polls->threads.items[i];
        const struct thread *task = tracker_find_thread(&collector->tracker, thread->tid);
        bool has_ended = !task || task->id != thread->id;
        if (!is_due && !has_ended)
            continue;
        write_schedule(&collector->recorder, thread);
        write_sleeps(polls, thread);
        if (!has_ended)
            continue;
        uint32_t id = thread->id;
        vector_deinit(&thread->sleeps);
        *thread = polls->threads.items[--polls->threads.count];
        map_set(&polls->indexes, thread->id, (uint32_t)i + 1);
        map_remove(&polls->indexes, id);
    }
}

/* The kernel cuts a wish for all CPUs down to those that the job's cpuset has. */
static int count_host_cpus(void) {
    cpu_set_t own, all;
    memset(&all, 0xff, sizeof all);
    if (sched_getaffinity(0, sizeof own, &own) != 0 || sched_setaffinity(0, sizeof all, &all) != 0)
        return 0;
    int count = sched_getaffinity(0, sizeof all, &all) == 0 ? CPU_COUNT(&all) : 0;
    sched_setaffinity(0, sizeof own, &own);
    return count;
}

struct observing polls_create(struct collector *collector) {
    static const struct observer observer = {
        .destroy = destroy, .drained = drained, .flush = flush};
    struct polls *polls = memory_allocate(1, sizeof *polls);
    polls->collector = collector;
    journal_write_fact(collector->recorder.journal, FACT_HOST_CPU_COUNT, "%d", count_host_cpus());
    return (struct observing){&observer, polls};
}
