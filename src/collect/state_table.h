/* The threads whose states are followed, and the rows that they become. It is fed by one of two
 * methods: perf's records of context switches, or polls of the scheduler's totals. */
#pragma once

#include "collect/blocking.h"
#include "collect/state_estimate.h"
#include "collect/state_slices.h"

enum thread_place {
    PLACE_READY,
    PLACE_CPU,
    PLACE_BLOCKED,
};

enum thread_wait {
    NOT_IN_WAIT,
    IN_WAIT, /* where CPU time is work, such as moving data */
    IN_SPINNING_WAIT,
};

struct state_thread {
    struct thread *thread;
    struct state_table *table;
    enum thread_wait wait;
    bool in_openmp_wait;
    uint64_t since_ns; /* all before this has been accounted for */
    struct state_slices slices;
    struct blocked_thread blocked;
    /* With switches: */
    enum thread_place place;
    bool is_unsure; /* a record may have been missed since the last one */

    /* With polls: */
    uint64_t stretch_begin_ns, spinning_wait_ns;
    struct state_stretch stretch;
    struct state_estimate estimate;
    uint64_t read_ns;
    uint64_t missed_ns; /* when a reading found it gone, or 0 */
    bool was_read_in_wait;
};

struct state_method {
    void (*begin_thread)(struct state_thread *thread);
    /* Before `wait` changes to this. With `retracts`, the wait was none. */
    void (*change_wait)(struct state_thread *thread, enum thread_wait wait, bool retracts,
                        uint64_t time_ns);
    /* With `goes_on`, it is the run that ends. */
    void (*end_thread)(struct state_thread *thread, uint64_t time_ns, bool goes_on);
    void (*drained)(struct state_table *table, uint64_t time_ns);
    /* Accounts for what it can, before a flush; or with `wholly`, for all time up to this. */
    void (*settle)(struct state_table *table, uint64_t time_ns, bool wholly);
};
extern const struct state_method state_switches, state_polls;

struct state_table {
    struct collector *collector;
    const struct state_method *method;
    ROSTER(struct state_thread) threads; /* by the tracker's id */
    size_t next_thread;                  /* where the next drain goes on with reading /proc */
    struct blocking blocking;
    struct state_slices concurrency;
    uint64_t since_ns; /* of the concurrency */
    /* With switches, now: */
    uint32_t working, ready;
    /* With polls, since `since_ns`: */
    uint64_t working_ns, ready_ns;
};

/* The table must not move afterwards. */
void state_table_init(struct state_table *table, struct collector *collector,
                      const struct state_method *method);
void state_table_deinit(struct state_table *table);

void state_table_add(struct state_table *table, struct thread *thread);
/* NULL if it has ended. */
struct state_thread *state_table_find(const struct state_table *table, uint32_t id);
void state_table_remove(struct state_thread *thread);

/* These leave out what comes before the run, or in a pause. */
void state_table_add_state(struct state_thread *thread, enum thread_state state, uint64_t begin_ns,
                           uint64_t end_ns);
void state_table_add_concurrency(struct state_table *table, uint32_t working, uint32_t ready,
                                 uint64_t end_ns);

void state_table_flush(struct state_table *table);

/* What a drain may spend on /proc, where the kernel can keep a reader waiting for a tick. */
#define STATE_READ_LIMIT 32
#define STATE_READING_NS (4 * NS_PER_MS)

static inline bool state_table_may_read(size_t reads, uint64_t until_ns) {
    return !reads || (reads < STATE_READ_LIMIT && clock_now_ns() < until_ns);
}

/* For state_switches: */
void state_switches_move(struct state_thread *thread, enum thread_place place, uint64_t time_ns);
/* Records were lost, or not made. */
void state_switches_doubt(struct state_table *table);
