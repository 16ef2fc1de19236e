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
    bool outlasts_exit;  /* its process called exit during this block */
    uint64_t begin_ns;   /* of the latest block */
    uint64_t written_ns; /* up to which it is in rows */
    /* The latest sighting: */
    uint64_t seen_from_ns, seen_to_ns;
    bool is_whole;
    struct block_place seen;
    /* What unseen blocks are charged to, and for how much more time: */
    struct block_place guess;
    uint64_t credit_ns;
    struct wait_rows rows;
};

struct blocked_end {
    struct sample row;
    uint64_t end_ns;
};

struct blocking {
    struct collector *collector;
    struct wait_objects objects;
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

/* The thread was in its latest block when the run, or its process, ended. */
void blocking_report(struct blocking *blocking, const struct thread *thread,
                     const struct blocked_thread *blocked);
/* The thread has ended straight from its latest block, which is what a fatal signal would do. */
void blocking_suspect(struct blocking *blocking, const struct thread *thread,
                      const struct blocked_thread *blocked, uint64_t time_ns);
void blocking_conclude(struct blocking *blocking, uint64_t time_ns);
