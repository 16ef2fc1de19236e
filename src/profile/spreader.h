/* Turns the time of stacks into groups by class of frames, one class of samples after another, each
 * in time proportional to what it touches. */
#pragma once

#include "profile/class_chains.h"
#include "profile/grouping.h"

/* Times by some id, with a list of the ids whose time is not zero. */
struct sparse_times {
    uint64_t *time_ns;
    u32_vector ids;
};

/* All times are zero between classes of samples, but for link 0's, which is never read. */
struct spreader {
    struct grouping *grouping;
    struct grouping_part part;
    struct class_chains chains;
    struct sparse_times heads; /* by link: of the stack whose head it is */
    struct sparse_times
        links; /* by link: of the stacks below too; each is listed after its `next` */
    struct sparse_times self; /* by class */
    uint64_t *total_ns;       /* by class */
    uint32_t sample_class;
    struct group last_leader; /* zero until groups have been left out */
};

/* Only the stacks that are marked in `sampled` may get time. */
struct spreader spreader_create(struct grouping *grouping, const bool *sampled,
                                struct grouping_part part);
void spreader_destroy(struct spreader *spreader);

static inline void sparse_times_add(struct sparse_times *times, uint32_t id, uint64_t time_ns) {
    if (!times->time_ns[id])
        vector_push(&times->ids, id);
    times->time_ns[id] += time_ns;
}

/* The time is not zero. */
static inline void spreader_add(struct spreader *spreader, uint32_t stack, uint64_t time_ns) {
    sparse_times_add(&spreader->heads, spreader->chains.heads[stack], time_ns);
}

/* Starts to load what spreader_add needs, in two stages: for a stack that is added soon, and for
 * one that is added later. */
static inline void spreader_prefetch(const struct spreader *spreader, uint32_t soon,
                                     uint32_t later) {
    __builtin_prefetch(&spreader->chains.heads[later]);
    __builtin_prefetch(&spreader->heads.time_ns[spreader->chains.heads[soon]]);
}

/* Makes the groups of the current class of samples, and moves on to the next. */
void spreader_finish_class(struct spreader *spreader);
/* Moves on without making groups. Sets their classes of frames in `marks` to the number of the
 * class of samples, and returns how many did not have it. */
size_t spreader_skip_class(struct spreader *spreader, uint32_t *marks);
/* The most self time that a group would have. It forgets what was added, and does not move on. */
uint64_t spreader_take_most_self(struct spreader *spreader);
