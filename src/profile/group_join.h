/* Joins the groups of several measures, one class of samples at a time. Memory grows with the
 * samples and the groups that are kept, and not with the product of the keys' values. */
#pragma once

#include "profile/grouping.h"

/* Fills a grouping that has only its keys. */
MUST_USE struct error *group_join_measures(struct grouping *grouping, struct profile *profile,
                                           struct grouping_part part,
                                           const struct measure_list *measures);

/* By measure, below the grouping's width. */
static inline struct amounts *group_join_amounts(const struct grouping *grouping, uint32_t place) {
    return grouping->amounts.items + (place - 1) * grouping->width;
}
