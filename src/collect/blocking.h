/* Time that threads are blocked outside any wrapped wait, as rows of SERIES_WAITS.
 *
 * A block that lasts over a drain is looked at, and gets its own stack and object. Shorter ones are
 * thereby sampled: those that were not seen are charged to the last short one that was. */
#pragma once

#include "collect/collector.h"
#include "collect/wait_objects.h"
#include "collect/wait_rows.h"

struct block_place {
    uint32_t stack, object;
};

/* A zeroed one is not blocked. */
struct blocked_thread {
    bool is_blocked;
    bool is_counted;     /* this block has a row */
    bool outlasts_exit;  /* its process called exit while it was blocked */
    uint64_t begin_ns;   /* of the latest block */
    uint64_t written_ns; /* up to which it is in rows */
    /* The latest sighting: */
    uint64_t seen_from_ns, seen_to_ns;
    bool is_wrapped; /* it may be of a wait that a wrapper reports */
    bool is_whole;   /* it can be trusted even if the thread ran meanwhile */
    struct block_place seen;
    /* What unseen blocks are charged to, and for how much more time: */
    struct block_place guess;
    uint64_t credit_ns;
    /* The latest block that was seen, unless a wrapped wait followed; and the CPU time since. A
     * thread that is killed wakes, and may block again briefly as it dies. */
    struct block_place last;
    uint64_t last_begin_ns, awake_cpu_ns;
    struct wait_rows rows;
};

struct blocked_end {
    struct sample row;
    uint64_t end_ns;
};

struct blocking {
    struct collector *collector;
    struct wait_objects objects;
    struct awaited_module wrappers;
    uint32_t other_object;
    uint64_t total_ns, guessed_ns;
    VECTOR(struct blocked_end) ends; /* of threads that a signal may have ended while blocked */
    struct buffer scratch;
};

void blocking_init(struct blocking *blocking, struct collector *collector);
void blocking_deinit(struct blocking *blocking);

static inline bool blocking_is_seen(const struct blocked_thread *blocked) {
    return blocked->seen_from_ns && blocked->seen_from_ns >= blocked->begin_ns;
}
/* False if the thread was not found blocked. */
bool blocking_look(struct blocking *blocking, const struct thread *thread,
                   struct blocked_thread *blocked);
/* The latest sighting turns out to be of a block that ended at this time. */
void blocking_learn(struct blocked_thread *blocked, uint64_t end_ns);

void blocking_begin(struct blocked_thread *blocked, uint64_t time_ns);
/* These two do nothing unless the thread is blocked. The first writes the block so far. */
void blocking_write(struct blocking *blocking, const struct thread *thread,
                    struct blocked_thread *blocked, uint64_t time_ns);
void blocking_end(struct blocking *blocking, const struct thread *thread,
                  struct blocked_thread *blocked, uint64_t time_ns);
/* For blocks whose bounds are not known. `row` has their time and count. */
void blocking_add(struct blocking *blocking, const struct thread *thread,
                  struct blocked_thread *blocked, struct sample row, uint64_t duration_ns,
                  bool is_seen);

/* Lists it as still blocked, if it is, or if the end of its process woke it. With `lives_on`, only
 * the run has ended. */
void blocking_end_thread(struct blocking *blocking, const struct thread *thread,
                         const struct blocked_thread *blocked, uint64_t time_ns, bool lives_on);
void blocking_conclude(struct blocking *blocking, uint64_t time_ns);
