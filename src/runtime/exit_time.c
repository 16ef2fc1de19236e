#include "runtime/exit_time.h"

#include "runtime/link.h"

/* As the thread's clocks in tick.c, for the whole process. Reading one visits every thread. */
#define CLOCK_PROCESS_TICKED_TOTAL ((clockid_t)-8)
#define CLOCK_PROCESS_TICKED_USER ((clockid_t)-7)

/* Threads without a timer leave unseen time too. So no more is charged than exits can explain. */
enum {
    EXITS_PER_READING = 16,
    LONGEST_EXIT_NS = 150000
};

static _Atomic uint64_t seen_ns, charged_ns, exits;

static uint64_t read_system_ns(void) {
    uint64_t total_ns = link_read_clock_ns(CLOCK_PROCESS_TICKED_TOTAL);
    uint64_t user_ns = link_read_clock_ns(CLOCK_PROCESS_TICKED_USER);
    return total_ns > user_ns ? total_ns - user_ns : 0;
}

void exit_time_start(bool is_new) {
    seen_ns = is_new ? 0 : read_system_ns();
    charged_ns = 0;
    exits = 0;
}

void exit_time_count_seen(uint64_t system_ns) {
    seen_ns += system_ns;
}

/* A tick that is still on its way to its thread is charged here as well. The next readings then
 * find that much less. */
void exit_time_thread_ends(void) {
    uint64_t count = ++exits;
    if (count % EXITS_PER_READING)
        return;
    uint64_t system_ns = read_system_ns(), seen_now_ns = seen_ns, before_ns = charged_ns;
    uint64_t unseen_ns = system_ns > seen_now_ns ? system_ns - seen_now_ns : 0;
    if (unseen_ns > count * LONGEST_EXIT_NS)
        unseen_ns = count * LONGEST_EXIT_NS;
    if (unseen_ns <= before_ns ||
        !atomic_compare_exchange_strong(&charged_ns, &before_ns, unseen_ns))
        return;
    struct wire_exit_time *record =
        link_take(&link_to_collector.events, WIRE_EXIT_TIME, sizeof *record);
    if (record) {
        record->system_ns = unseen_ns - before_ns;
        pool_publish(&link_to_collector.events, record);
    }
}
