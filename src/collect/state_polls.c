/* Estimated states, from readings of /proc. A drain reads a bounded number of threads, in turn, and
 * each whole round gives the mean concurrency of its time. */
#include "collect/state_table.h"

/* A thread that has used this much has had ticks. */
#define NAMING_CPU_NS (50 * NS_PER_MS)

static void begin_thread(struct state_thread *thread) {
    thread->stretch_begin_ns = thread->since_ns;
    /* The kernel's totals go on through an exec. */
    if (thread->thread->continues)
        (void)proc_read_schedule(thread->thread->process->pid, thread->thread->tid,
                                 &thread->estimate.last);
}

/* A reading follows its drain, so the last events of a thread that it missed are yet to come. An
 * end that is dated later than that reading is only the time when the tracker noticed. */
static bool is_past_end(const struct state_thread *thread, uint64_t time_ns) {
    return thread->missed_ns && time_ns > thread->missed_ns;
}

static void advance(struct state_thread *thread, uint64_t time_ns) {
    if (is_past_end(thread, time_ns))
        return;
    uint64_t duration_ns = time_ns - MIN(thread->since_ns, time_ns);
    *(thread->wait ? &thread->stretch.inside_ns : &thread->stretch.outside_ns) += duration_ns;
    thread->spinning_wait_ns += thread->wait == IN_SPINNING_WAIT ? duration_ns : 0;
    thread->since_ns += duration_ns;
    thread->stretch.ends_inside = thread->wait;
}

static void change_wait(struct state_thread *thread, enum thread_wait wait, bool retracts,
                        uint64_t time_ns) {
    if (retracts) {
        thread->wait = wait;
        thread->stretch.wait_count -= thread->stretch.wait_count > 0;
    }
    advance(thread, time_ns);
    thread->stretch.wait_count += wait != NOT_IN_WAIT;
    if (time_ns < thread->read_ns)
        thread->was_read_in_wait = wait;
    thread->wait = wait;
}

static uint64_t spinning_part(const struct state_thread *thread, uint64_t inside_ns) {
    double share = (double)thread->spinning_wait_ns / (double)MAX(thread->stretch.inside_ns, 1);
    return MIN((uint64_t)((double)inside_ns * share), inside_ns);
}

/* Writes the estimate's splits, and begins the next stretch. */
static void write_stretch(struct state_thread *thread, bool waits_first) {
    const struct state_split *outside = &thread->estimate.outside,
                             *inside = &thread->estimate.inside;
    uint64_t spinning_ns = spinning_part(thread, inside->on_cpu_ns);
    uint64_t time_ns[STATE_COUNT] = {[STATE_RUNNING] =
                                         outside->on_cpu_ns + inside->on_cpu_ns - spinning_ns,
                                     [STATE_SPINNING] = spinning_ns,
                                     [STATE_PREEMPTED] = outside->ready_ns + inside->ready_ns,
                                     [STATE_WAITING] = outside->blocked_ns + inside->blocked_ns};
    for (size_t i = 0; i < STATE_COUNT; i++) {
        enum thread_state state = (enum thread_state)(waits_first ? STATE_WAITING - i : i);
        state_table_add_state(thread, state, thread->stretch_begin_ns,
                              thread->stretch_begin_ns + time_ns[state]);
        thread->stretch_begin_ns += time_ns[state];
    }
    thread->table->working_ns += time_ns[STATE_RUNNING];
    thread->table->ready_ns += time_ns[STATE_PREEMPTED] - spinning_part(thread, inside->ready_ns);
    thread->stretch = (struct state_stretch){0};
    thread->spinning_wait_ns = 0;
}

static void write_blocking(struct state_thread *thread, uint64_t count, bool is_seen) {
    struct sample row = {thread->stretch_begin_ns, .count = (uint32_t)count};
    blocking_add(&thread->table->blocking, thread->thread, &thread->blocked, row,
                 thread->estimate.outside.blocked_ns, is_seen);
}

/* A reading follows its drain, so only the next one tells whether it fell within a wait. */
static void review_reading(struct state_thread *thread) {
    if (thread->was_read_in_wait)
        thread->estimate.slept_outside = thread->blocked.is_blocked = false;
}

static void continue_unread(struct state_thread *thread, uint64_t time_ns) {
    review_reading(thread);
    advance(thread, time_ns);
    state_estimate_continue(&thread->estimate, thread->stretch);
    write_blocking(thread, 0, thread->blocked.is_blocked && blocking_is_seen(&thread->blocked));
    write_stretch(thread, thread->estimate.last.is_asleep);
}

static void look(struct state_thread *thread) {
    const struct thread *task = thread->thread;
    const struct proc_schedule *before = &thread->estimate.last;
    struct proc_schedule after;
    if (blocking_look(&thread->table->blocking, task, &thread->blocked) &&
        !(proc_read_schedule(task->process->pid, task->tid, &after) && after.is_asleep &&
          after.sleep_count == before->sleep_count))
        thread->blocked.seen_from_ns = thread->blocked.is_whole ? thread->blocked.seen_from_ns : 0;
    /* The wrapper's event has yet to be delivered. */
    if (thread->blocked.is_wrapped)
        thread->blocked.seen_from_ns = 0;
}

/* The stretch's blocked time goes to the block in which it began, or else to that in which it ends.
 */
static void follow_blocks(struct state_thread *thread, uint64_t sleeps) {
    struct blocked_thread *blocked = &thread->blocked;
    bool is_blocked = thread->estimate.slept_outside, was_blocked = blocked->is_blocked;
    bool is_new = is_blocked && (sleeps || !was_blocked);
    uint64_t count = sleeps - MIN(sleeps, thread->stretch.wait_count);
    if (was_blocked)
        write_blocking(thread, count, blocking_is_seen(blocked));
    if (was_blocked && (is_new || !is_blocked) && blocking_is_seen(blocked))
        blocking_learn(blocked, thread->since_ns);
    if (is_new)
        blocking_begin(blocked, thread->since_ns);
    if (is_blocked && !blocking_is_seen(blocked) && !thread->table->collector->recorder.paused)
        look(thread);
    if (!was_blocked)
        write_blocking(thread, count, is_blocked && blocking_is_seen(blocked));
    blocked->is_blocked = is_blocked;
}

static void end_thread(struct state_thread *thread, uint64_t time_ns, bool goes_on) {
    struct state_table *table = thread->table;
    continue_unread(thread, time_ns);
    blocking_end_thread(&table->blocking, thread->thread, &thread->blocked, thread->since_ns,
                        goes_on && !thread->missed_ns && !table->collector->target.ended);
}

/* Only a tick tells a thread's name, and one that mostly sleeps has none. The first thread is left
 * out, as its name may be that of an exec which has not been delivered yet. */
static void read_name(const struct state_thread *thread, uint64_t time_ns) {
    struct task_id task = {thread->thread->process->pid, thread->thread->tid};
    AUTO_FREE char *name = task.tid == task.pid ? NULL : proc_thread_name(task.pid, task.tid);
    if (name)
        tracker_rename(&thread->table->collector->tracker, task, name, time_ns);
}

/* False if that took no reading. */
static bool poll_thread(struct state_thread *thread, uint64_t time_ns) {
    struct state_estimate *estimate = &thread->estimate;
    if (thread->missed_ns)
        return false;
    advance(thread, time_ns);
    bool was_asleep = estimate->last.is_asleep;
    /* OpenMP's runtime may wake and spin without leaving its wait. */
    if (was_asleep && !thread->stretch.outside_ns && !thread->stretch.wait_count &&
        !thread->in_openmp_wait) {
        continue_unread(thread, time_ns);
        return false;
    }
    review_reading(thread);
    thread->was_read_in_wait = false;
    thread->read_ns = recorder_now_ns(&thread->table->collector->recorder);
    struct proc_schedule reading;
    if (!proc_read_schedule(thread->thread->process->pid, thread->thread->tid, &reading)) {
        continue_unread(thread, time_ns);
        thread->missed_ns = recorder_now_ns(&thread->table->collector->recorder);
        return true;
    }
    uint64_t sleeps = reading.sleep_count - estimate->last.sleep_count;
    if (sleeps && reading.cpu_ns < NAMING_CPU_NS)
        read_name(thread, time_ns);
    uint64_t cpu_ns = reading.cpu_ns - estimate->last.cpu_ns;
    state_estimate_read(estimate, thread->stretch, &reading, clock_tick_ns());
    follow_blocks(thread, sleeps);
    thread->blocked.awake_cpu_ns += thread->blocked.is_blocked ? 0 : cpu_ns;
    write_stretch(thread, was_asleep);
    return true;
}

/* A mean of 1.25 threads is written as two for a quarter of the time, and one for the rest. */
static void write_round(struct state_table *table, uint64_t time_ns) {
    uint64_t begin_ns = MAX(table->since_ns, table->collector->recorder.origin_ns);
    if (time_ns <= begin_ns)
        return;
    uint64_t round_ns = time_ns - begin_ns, wanted_ns = table->working_ns + table->ready_ns;
    uint64_t working_ns = MIN(table->working_ns, round_ns * table->collector->cpu_count);
    uint64_t working_step_ns = working_ns % round_ns, wanted_step_ns = wanted_ns % round_ns;
    uint64_t ends_ns[] = {MIN(working_step_ns, wanted_step_ns),
                          MAX(working_step_ns, wanted_step_ns), round_ns};
    for (size_t i = 0; i < COUNT_OF(ends_ns); i++) {
        uint32_t working = (uint32_t)(working_ns / round_ns) + (ends_ns[i] <= working_step_ns);
        uint32_t wanted = (uint32_t)(wanted_ns / round_ns) + (ends_ns[i] <= wanted_step_ns);
        state_table_add_concurrency(table, working, wanted - working, begin_ns + ends_ns[i]);
    }
    table->working_ns = table->ready_ns = 0;
}

static void drained(struct state_table *table, uint64_t time_ns) {
    uint64_t until_ns = clock_now_ns() + STATE_READING_NS;
    for (size_t reads = 0; table->next_thread < table->threads.list.count; table->next_thread++) {
        if (!state_table_may_read(reads, until_ns))
            return;
        reads += poll_thread(table->threads.list.items[table->next_thread], time_ns);
    }
    table->next_thread = 0;
    write_round(table, time_ns);
}

static void settle(struct state_table *table, uint64_t time_ns, bool wholly) {
    if (!wholly)
        return;
    VECTOR_FOR_EACH (thread, &table->threads.list)
        continue_unread(*thread, time_ns);
    write_round(table, time_ns);
}

const struct state_method state_polls = {begin_thread, change_wait, end_thread, drained, settle};
