/* The selected time, summed by any combination of keys. */
#pragma once

#include "profile/classifier.h"

struct group {
    uint32_t sample_class, frame_class;
    uint64_t self_ns;  /* while such a frame was running */
    uint64_t total_ns; /* while one was on the stack, however many times */
    uint32_t place;    /* of its amounts, from 1; only from grouping_init_measures */
};
typedef VECTOR(struct group) group_vector;

enum grouping_times {
    GROUPING_SELF, /* quicker: only running frames make groups, and their total is their self */
    GROUPING_SELF_AND_TOTAL,
};

/* What a caller needs, so that the rest costs little. */
struct grouping_part {
    enum grouping_times times;
    size_t leaders; /* unless 0: only this many groups, the first by grouping_compare, matter */
    /* Unless 0, only this function's frames make groups. That needs a key of frames. */
    uint32_t function;
    /* For grouping_init_measures: another order of the leaders, as for qsort_r, in which no two
     * groups are equal. It may read their subjects and amounts. */
    int (*compare)(const void *left, const void *right, void *context);
    /* Likewise: a group that this refuses is dropped, and not counted. NULL wants all. */
    bool (*wants)(const struct group *group, void *context);
    void *context;
    /* A promise that saves much work: `compare` goes first by falling self amount of this measure.
     */
    bool is_by_self;
    enum measure_id measure;
};

struct grouping {
    group_vector groups; /* in no order; each has some time */
    size_t count;        /* of the groups, with those left out for not being leaders */
    uint64_t total_ns;
    struct classifier samples, frames;
    uint64_t wholes_ns[MEASURE_COUNT];
    VECTOR(struct amounts) amounts; /* `width` for each place */
    size_t width;
    struct map sample_counts; /* by pair of classes */
};

/* Release the grouping even if this fails. */
MUST_USE struct error *grouping_init(struct grouping *grouping, struct profile *profile,
                                     const struct key_list *keys, enum grouping_times times);
MUST_USE struct error *grouping_init_part(struct grouping *grouping, struct profile *profile,
                                          const struct key_list *keys, struct grouping_part part);
/* A group has some amount of any of the measures, and its own times are CPU time. With several
 * measures, groups are left out for not being leaders only if the part has `compare`. */
MUST_USE struct error *grouping_init_measures(struct grouping *grouping, struct profile *profile,
                                              const struct key_list *keys,
                                              struct grouping_part part,
                                              const struct measure_list *measures);
void grouping_deinit(struct grouping *grouping);

/* For a result that has FACT_IMPORTED_EVENT: finds how many samples made each group's self time. */
MUST_USE struct error *grouping_count_samples(struct grouping *grouping, struct profile *profile);
uint32_t grouping_sample_count(const struct grouping *grouping, const struct group *group);

struct amounts grouping_amounts(const struct grouping *grouping, const struct group *group,
                                enum measure_id measure);

/* Orders groups by falling self time, then total time. No two are equal. Suits qsort. */
int grouping_compare(const void *left, const void *right);

/* A member of the group, from which the grouping's keys read their fields. */
struct subject grouping_subject(const struct grouping *grouping, const struct group *group);
