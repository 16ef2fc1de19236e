/* Exact states, from perf's record of each time that a thread gets a CPU or leaves it. No record
 * tells of a wake-up, so a thread counts as blocked until it runs. */
#include "collect/state_table.h"

/* A piece of a block is written when it is this old, so that a killed collector loses little. */
#define OLDEST_PIECE_NS (500 * NS_PER_MS)

static enum thread_state state_of(const struct state_thread *thread) {
    if (thread->place == PLACE_CPU)
        return thread->wait == IN_SPINNING_WAIT ? STATE_SPINNING : STATE_RUNNING;
    return thread->place == PLACE_READY ? STATE_PREEMPTED : STATE_WAITING;
}

/* One that was preempted while it spun has no work to be kept from. */
static void count(const struct state_thread *thread, int change) {
    if (thread->wait == IN_SPINNING_WAIT)
        return;
    thread->table->working += thread->place == PLACE_CPU ? (uint32_t)change : 0;
    thread->table->ready += thread->place == PLACE_READY ? (uint32_t)change : 0;
}

static void account(struct state_thread *thread, uint64_t time_ns) {
    struct state_table *table = thread->table;
    state_table_add_concurrency(table, table->working, table->ready, time_ns);
    if (time_ns <= thread->since_ns)
        return;
    state_table_add_state(thread, state_of(thread), thread->since_ns, time_ns);
    thread->blocked.awake_cpu_ns += thread->place == PLACE_CPU ? time_ns - thread->since_ns : 0;
    thread->since_ns = time_ns;
}

static void set(struct state_thread *thread, enum thread_place place, enum thread_wait wait) {
    count(thread, -1);
    thread->place = place;
    thread->wait = wait;
    count(thread, 1);
}

/* From `since_ns` on. */
static void put(struct state_thread *thread, enum thread_place place) {
    if (place == thread->place)
        return;
    blocking_end(&thread->table->blocking, thread->thread, &thread->blocked, thread->since_ns);
    set(thread, place, thread->wait);
    if (place == PLACE_BLOCKED && !thread->wait)
        blocking_begin(&thread->blocked, thread->since_ns);
}

void state_switches_move(struct state_thread *thread, enum thread_place place, uint64_t time_ns) {
    if (thread->is_unsure && place != PLACE_CPU)
        put(thread, PLACE_CPU);
    thread->is_unsure = false;
    account(thread, time_ns);
    put(thread, place);
}

/* It has had no record for a while, so it has been where it is now. */
static void ask_kernel(struct state_thread *thread) {
    struct proc_schedule schedule;
    if (proc_read_schedule(thread->thread->process->pid, thread->thread->tid, &schedule))
        put(thread, schedule.is_asleep ? PLACE_BLOCKED : PLACE_CPU);
}

void state_switches_doubt(struct state_table *table) {
    VECTOR_FOR_EACH (thread, &table->threads.list)
        (*thread)->is_unsure = true;
}

/* A new thread waits for its first turn. One from before an attach may be anywhere. */
static void begin_thread(struct state_thread *thread) {
    struct state_table *table = thread->table;
    state_table_add_concurrency(table, table->working, table->ready, thread->since_ns);
    count(thread, 1);
    thread->is_unsure = thread->since_ns < table->collector->recorder.origin_ns;
    if (thread->is_unsure)
        ask_kernel(thread);
}

static void change_wait(struct state_thread *thread, enum thread_wait wait, bool retracts,
                        uint64_t time_ns) {
    if (retracts)
        set(thread, thread->place, wait);
    account(thread, time_ns);
    set(thread, thread->place, wait);
    /* The wrappers' clock may differ from perf's by enough to put a wait just after its switch. */
    if (wait)
        thread->blocked.is_blocked = false;
}

static bool wants_look(const struct state_thread *thread) {
    return thread->blocked.is_blocked && !blocking_is_seen(&thread->blocked) &&
           !thread->table->collector->recorder.paused;
}

static void end_thread(struct state_thread *thread, uint64_t time_ns, bool goes_on) {
    struct blocking *blocking = &thread->table->blocking;
    struct blocked_thread *blocked = &thread->blocked;
    if (goes_on && thread->is_unsure)
        ask_kernel(thread);
    account(thread, time_ns);
    count(thread, -1);
    if (goes_on && wants_look(thread))
        blocking_look(blocking, thread->thread, blocked);
    blocking_write(blocking, thread->thread, blocked, time_ns);
    blocking_end_thread(blocking, thread->thread, blocked, time_ns, goes_on);
}

static void drained(struct state_table *table, uint64_t time_ns) {
    (void)time_ns;
    const struct collector *collector = table->collector;
    if (!collector->sampling) {
        state_switches_doubt(table);
        return;
    }
    uint64_t until_ns = clock_now_ns() + STATE_READING_NS;
    for (size_t left = table->threads.list.count, reads = 0; left; left--) {
        size_t index = table->next_thread % table->threads.list.count;
        struct state_thread *thread = table->threads.list.items[index];
        if ((thread->is_unsure || wants_look(thread)) && !state_table_may_read(reads++, until_ns))
            return;
        if (thread->is_unsure)
            ask_kernel(thread);
        thread->is_unsure = false;
        if (wants_look(thread))
            blocking_look(&table->blocking, thread->thread, &thread->blocked);
        table->next_thread = index + 1;
    }
}

static void settle(struct state_table *table, uint64_t time_ns, bool wholly) {
    state_table_add_concurrency(table, table->working, table->ready, time_ns);
    VECTOR_FOR_EACH (each, &table->threads.list) {
        struct state_thread *thread = *each;
        struct blocked_thread *blocked = &thread->blocked;
        if (wholly || !thread->is_unsure)
            account(thread, time_ns);
        if (wholly ||
            (blocking_is_seen(blocked) && blocked->written_ns + OLDEST_PIECE_NS < time_ns))
            blocking_write(&table->blocking, thread->thread, blocked, time_ns);
    }
}

const struct state_method state_switches = {begin_thread, change_wait, end_thread, drained, settle};
