/* The threads that were still waiting when the run ended, their locks, and cycles among them. */
#pragma once

#include "profile/profile.h"

struct held_object {
    uint32_t thread, object;
    uint32_t site; /* the program's own line that took it, or 0 */
};

struct blocked_thread {
    uint32_t thread, object;
    uint32_t site; /* the program's own line that waits, or 0 */
    uint64_t since_ns, wait_ns;
    uint32_t first_held, held_count;
    uint32_t holder; /* what it waits for, as an index into `held` plus 1; 0 if no thread had it */
    uint32_t cycle;  /* counted from 1; 0 if it is in none */
    uint32_t place;  /* in its cycle: each thread waits for the next, and the last for the first */
    bool selected;   /* by the filters. Cycles are sought among all threads. */
};

struct deadlocks {
    const struct result *result;
    /* Cycles come first; then other waits for locks, other waits, and idle workers. */
    VECTOR(struct blocked_thread) threads;
    VECTOR(struct held_object) held; /* by thread */
    size_t cycle_count;
};

/* Release the deadlocks even if this fails. */
MUST_USE struct error *deadlocks_init(struct deadlocks *deadlocks, const struct profile *profile);
void deadlocks_deinit(struct deadlocks *deadlocks);

/* An idle worker that holds nothing. */
bool deadlocks_is_harmless(const struct deadlocks *deadlocks, const struct blocked_thread *thread);

/* "lock_a, lock_b". */
const char *deadlocks_list_held(struct arena *arena, const struct deadlocks *deadlocks,
                                const struct blocked_thread *thread);
/* One sentence on what the thread holds and waits for. */
const char *deadlocks_describe(struct arena *arena, const struct deadlocks *deadlocks,
                               const struct blocked_thread *thread);
