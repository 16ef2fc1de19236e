/* The groups of one measure, a class of samples at a time.
 *
 * Samples are first sorted into one bucket for each class of the keys that are not about frames.
 * Each bucket is then spread over the classes of frames, in time proportional to what it touches.
 */
#pragma once

#include "profile/spreader.h"

struct group_source {
    struct grouping *grouping;
    VECTOR(struct bucket) buckets; /* that of class N is at N - 1 */
    struct spreader spreader;      /* only if there are keys of frames */
    size_t classes_done;
};

/* Reads what the profile weighs now, and sets the grouping's classes and `total_ns`. Release the
 * source even if this fails. */
MUST_USE struct error *group_source_init(struct group_source *source, struct grouping *grouping,
                                         struct profile *profile, struct grouping_part part);
void group_source_deinit(struct group_source *source);

/* Adds the groups of the next class of samples to the grouping. It may be a class that another
 * source found, and so have none. */
void group_source_next(struct group_source *source);

/* These two need keys of both kinds. They are as spreader_skip_class, for the next class; and as
 * spreader_take_most_self, for class `index` + 1, before any is done. */
size_t group_source_skip(struct group_source *source, uint32_t *marks);
uint64_t group_source_most_self(struct group_source *source, size_t index);

/* Every stack has frames outside loops, so their total would say nothing. This cuts such groups to
 * their self time, and drops those that have none. */
void group_source_trim_remainders(struct grouping *grouping, const struct profile *profile);
