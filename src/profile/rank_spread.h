/* How the self CPU time of each group is spread over the ranks. */
#pragma once

#include "profile/grouping.h"

struct spread {
    uint64_t least_ns, mean_ns, most_ns;
    uint32_t most_rank;
};

/* A zeroed one has no ranks. */
struct rank_spread {
    size_t rank_count; /* those that were sampled and that the filters leave */
    VECTOR(struct spread_sums) sums;
    struct map places; /* gives a pair of classes its index, plus 1 */
};

/* 0 where a row would not span ranks. */
size_t rank_spread_count(const struct profile *profile, const struct key_list *keys);

/* For a grouping that was made with `keys`. Release the spread even if this fails. */
MUST_USE struct error *rank_spread_init(struct rank_spread *spread, struct profile *profile,
                                        const struct key_list *keys, struct grouping *grouping);
void rank_spread_deinit(struct rank_spread *spread);

/* A rank that has no time in the group counts as 0. */
struct spread rank_spread_of(const struct rank_spread *spread, const struct group *group);
