/* What the parts of trace_match share. */
#pragma once

#include "base/map.h"
#include "trace/match.h"

struct walk_rank {
    uint32_t number;
    uint32_t open_lanes; /* 0 once its trace has ended */
    /* Its last gap lies between these. Both are 0 if it had none. */
    uint64_t gap_begin_ns, gap_end_ns;
};

struct walk {
    const struct result *result;
    const struct trace_match_options *options;
    const struct trace_visitor *visitor;
    struct trace_match_counts counts;
    VECTOR(struct walk_rank) ranks; /* those that have a trace, by rising number */
    struct map rank_indexes;        /* by number, plus one */
    u32_vector references;          /* by a call's `shared` number */
    u32_vector free_numbers;
    uint64_t open_in_range; /* calls that are held, and began before the range's end */
};

/* NULL for a rank without a trace. */
static inline const struct walk_rank *walk_find_rank(const struct walk *walk, uint32_t number) {
    if (number < walk->ranks.count && walk->ranks.items[number].number == number)
        return &walk->ranks.items[number];
    uint32_t index = map_get(&walk->rank_indexes, number);
    return index ? &walk->ranks.items[index - 1] : NULL;
}

/* Whoever keeps a copy of a call holds it, and drops it later. An absent call may be dropped. */
static inline struct trace_call walk_hold(struct walk *walk, const struct trace_call *call) {
    walk->open_in_range += call->begin_ns < walk->options->end_ns;
    if (call->shared)
        walk->references.items[call->shared]++;
    return *call;
}

static inline void walk_drop(struct walk *walk, const struct trace_call *call) {
    walk->open_in_range -= call->thread && call->begin_ns < walk->options->end_ns;
    if (!call->shared || --walk->references.items[call->shared])
        return;
    vector_push(&walk->free_numbers, call->shared);
    if (walk->visitor->release)
        walk->visitor->release(walk->visitor->context, call->shared);
}

static inline bool walk_overlaps(const struct walk *walk, uint64_t begin_ns, uint64_t end_ns) {
    return end_ns >= walk->options->begin_ns &&
           (!walk->options->end_ns || begin_ns < walk->options->end_ns);
}

static inline uint64_t walk_side_end_ns(const struct trace_side *side) {
    return MAX(side->start.end_ns, side->finish.end_ns);
}

/* Whether `rank` probably answered in its gap what `other` began at `time_ns`. Ranks that were
 * paused together are taken to have missed the same. */
static inline bool walk_gap_swallowed(const struct walk_rank *rank, const struct walk_rank *other,
                                      uint64_t time_ns) {
    return time_ns < rank->gap_end_ns &&
           (other->gap_end_ns <= rank->gap_begin_ns || time_ns < other->gap_end_ns);
}
