/* Counted calls and sampled times, summed by keys. */
#pragma once

#include "profile/grouping.h"

struct call_groups {
    struct grouping grouping; /* with groups that have calls but no time */
    u64_vector calls;         /* by group; CELL_BLANK for code that was not counted */
};

/* An ERROR_USAGE for a key that counts do not have. */
MUST_USE struct error *call_groups_check(const struct key_list *keys);

/* Release the groups even if this fails. */
MUST_USE struct error *call_groups_init(struct call_groups *groups, struct profile *profile,
                                        const struct key_list *keys);
void call_groups_deinit(struct call_groups *groups);
