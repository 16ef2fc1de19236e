/* Samples are first sorted into one bucket for each class of the keys that are not about frames.
 * Each bucket is then spread over the classes of frames, in time proportional to what it touches.
 */
#include "profile/grouping.h"

#include "profile/loop_keys.h"
#include "profile/scan.h"
#include "profile/spreader.h"

#include <assert.h>

#include <string.h>

#define PREFETCH_SAMPLES 16

struct weighted_stack {
    uint32_t stack, weight_ns;
};

struct bucket {
    VECTOR(struct weighted_stack) samples; /* only if there are keys of frames */
    uint64_t total_ns;                     /* only if there are none */
};
typedef VECTOR(struct bucket) bucket_vector;

static void buckets_deinit(bucket_vector *buckets) {
    VECTOR_FOR_EACH (bucket, buckets)
        vector_deinit(&bucket->samples);
    vector_deinit(buckets);
}

static uint32_t classify_sample(struct classifier *classifier, const struct scan *scan,
                                size_t index) {
    struct subject subject = {0};
    for (size_t i = 0; i < classifier->keys.count; i++) {
        enum sample_column column = classifier->keys.keys[i]->column;
        subject.columns[column] = scan->columns[column][index];
    }
    return classifier_add(classifier, &subject);
}

/* Samples with the same value in the first key's column mostly have the same class. */
struct class_memo {
    uint32_t class;
    uint32_t columns[SAMPLE_COLUMN_COUNT];
};

static uint32_t recall_class(struct classifier *classifier, struct class_memo *memos,
                             const struct scan *scan, size_t index) {
    const struct key_list *keys = &classifier->keys;
    struct class_memo *memo = &memos[scan->columns[keys->keys[0]->column][index]];
    for (size_t i = 1; i < keys->count; i++) {
        enum sample_column column = keys->keys[i]->column;
        if (memo->columns[column] != scan->columns[column][index])
            memo->class = 0;
        memo->columns[column] = scan->columns[column][index];
    }
    if (!memo->class)
        memo->class = classify_sample(classifier, scan, index);
    return memo->class;
}

/* Samples without weight get class 0. */
static void classify_block(struct classifier *classifier, struct class_memo *memos,
                           const struct scan *scan, uint32_t *classes) {
    const uint32_t *weights_ns = scan->columns[SAMPLE_WEIGHT];
    const uint32_t *values = scan->columns[classifier->keys.keys[0]->column];
    bool one_key = classifier->keys.count == 1;
    for (size_t i = 0, count = scan->count; i < count; i++) {
        uint32_t known = one_key ? memos[values[i]].class : 0;
        classes[i] = !weights_ns[i] ? 0 : known ? known : recall_class(classifier, memos, scan, i);
    }
}

static void add_block(struct bucket *buckets, const struct scan *scan, const uint32_t *classes,
                      bool *sampled) {
    const uint32_t *weights_ns = scan->columns[SAMPLE_WEIGHT];
    const uint32_t *stacks = scan->columns[SAMPLE_STACK];
    for (size_t i = 0, count = scan->count; i < count; i++) {
        if (!classes[i])
            continue;
        assert(buckets); /* there is one for each class */
        struct bucket *bucket = &buckets[classes[i] - 1];
        if (sampled)
            vector_push(&bucket->samples, (struct weighted_stack){stacks[i], weights_ns[i]});
        else
            bucket->total_ns += weights_ns[i];
    }
    for (size_t i = 0, count = sampled ? scan->count : 0; i < count; i++)
        if (classes[i])
            sampled[stacks[i]] = true;
}

/* Marks the stacks in `sampled`, which is NULL if stacks do not matter. */
static struct error *fill_buckets(struct grouping *grouping, bucket_vector *buckets,
                                  bool *sampled) {
    struct classifier *classifier = &grouping->samples;
    unsigned wanted = sampled ? SCAN_COLUMN(SAMPLE_STACK) : 0;
    for (size_t i = 0; i < classifier->keys.count; i++)
        wanted |= SCAN_COLUMN(classifier->keys.keys[i]->column);
    AUTO_FREE struct class_memo *memos = memory_allocate(
        sample_column_limit(classifier->profile->result, classifier->keys.keys[0]->column),
        sizeof(*memos));
    CLEANUP(scan_end) struct scan scan = scan_begin(classifier->profile, wanted);
    AUTO_FREE uint32_t *classes = memory_allocate(scan.capacity, sizeof(*classes));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        classify_block(classifier, memos, &scan, classes);
        vector_resize(buckets, classifier->examples.count);
        add_block(buckets->items, &scan, classes, sampled);
    }
    grouping->total_ns = scan.total_ns;
    return NULL;
}

/* Needs no chains, since callers do not count. */
static void group_by_leaves(struct grouping *grouping, const struct profile *profile) {
    const struct result *result = profile->result;
    for (size_t stack = 0; stack < result->stacks.count; stack++) {
        if (!profile->stack_ns[stack])
            continue;
        uint32_t location = result->stacks.items[stack].location;
        struct subject leaf = {location, profile_leaf_site(profile, location)};
        uint32_t class = classifier_add(&grouping->frames, &leaf);
        if (class > grouping->groups.count)
            vector_push(&grouping->groups, (struct group){1, class});
        assert(grouping->groups.items); /* classes count from 1 */
        struct group *group = &grouping->groups.items[class - 1];
        group->total_ns = group->self_ns += profile->stack_ns[stack];
    }
    grouping->count = grouping->groups.count;
}

static struct error *group_by_frames(struct grouping *grouping, struct profile *profile,
                                     struct grouping_part part) {
    TRY(profile_weigh(profile));
    grouping->total_ns = profile->total_ns;
    classifier_add(&grouping->samples, &(struct subject){0});
    if (part.times == GROUPING_SELF && !part.function) {
        group_by_leaves(grouping, profile);
        return NULL;
    }
    size_t stack_count = profile->result->stacks.count;
    AUTO_FREE bool *sampled = memory_allocate(stack_count, sizeof(bool));
    for (size_t stack = 0; stack < stack_count; stack++)
        sampled[stack] = profile->stack_ns[stack];
    CLEANUP(spreader_destroy) struct spreader spreader = spreader_create(grouping, sampled, part);
    for (size_t stack = 0; stack < stack_count; stack++)
        if (sampled[stack])
            spreader_add(&spreader, (uint32_t)stack, profile->stack_ns[stack]);
    spreader_finish_class(&spreader);
    return NULL;
}

static struct error *group_by_samples(struct grouping *grouping) {
    CLEANUP(buckets_deinit) bucket_vector buckets = {0};
    TRY(fill_buckets(grouping, &buckets, NULL));
    classifier_add(&grouping->frames, &(struct subject){0});
    for (uint32_t i = 0; i < buckets.count; i++) {
        uint64_t time_ns = buckets.items[i].total_ns;
        if (time_ns)
            vector_push(&grouping->groups, (struct group){i + 1, 1, time_ns, time_ns});
    }
    grouping->count = grouping->groups.count;
    return NULL;
}

static void spread_bucket(struct spreader *spreader, const struct bucket *bucket) {
    const struct weighted_stack *samples = bucket->samples.items;
    for (size_t i = 0, count = bucket->samples.count; i < count; i++) {
        size_t soon = i + PREFETCH_SAMPLES, later = soon + PREFETCH_SAMPLES;
        if (later < count)
            spreader_prefetch(spreader, samples[soon].stack, samples[later].stack);
        spreader_add(spreader, samples[i].stack, samples[i].weight_ns);
    }
    spreader_finish_class(spreader);
}

static struct error *group_by_both(struct grouping *grouping, const struct result *result,
                                   struct grouping_part part) {
    CLEANUP(buckets_deinit) bucket_vector buckets = {0};
    AUTO_FREE bool *sampled = memory_allocate(result->stacks.count, sizeof(bool));
    TRY(fill_buckets(grouping, &buckets, sampled));
    CLEANUP(spreader_destroy) struct spreader spreader = spreader_create(grouping, sampled, part);
    VECTOR_FOR_EACH (bucket, &buckets) {
        spread_bucket(&spreader, bucket);
        vector_deinit(&bucket->samples);
    }
    return NULL;
}

struct error *grouping_init(struct grouping *grouping, struct profile *profile,
                            const struct key_list *keys, enum grouping_times times) {
    return grouping_init_part(grouping, profile, keys, (struct grouping_part){times});
}

static void sort_keys(struct grouping *grouping, const struct profile *profile,
                      const struct key_list *keys) {
    *grouping = (struct grouping){.samples.profile = profile, .frames.profile = profile};
    for (size_t i = 0; i < keys->count; i++) {
        struct key_list *list = keys->keys[i]->column == SAMPLE_STACK ? &grouping->frames.keys
                                                                      : &grouping->samples.keys;
        list->keys[list->count++] = keys->keys[i];
    }
}

static struct error *group_by_any(struct grouping *grouping, struct profile *profile,
                                  struct grouping_part part) {
    if (!grouping->samples.keys.count)
        return group_by_frames(grouping, profile, part);
    if (!grouping->frames.keys.count)
        return group_by_samples(grouping);
    return group_by_both(grouping, profile->result, part);
}

/* Every stack has frames outside loops, so their total would say nothing. */
static void trim_remainders(struct grouping *grouping, const struct profile *profile) {
    grouping->count = 0;
    VECTOR_FOR_EACH (group, &grouping->groups) {
        struct subject subject = grouping_subject(grouping, group);
        if (loop_key_is_remainder(profile, &grouping->frames.keys, &subject))
            group->total_ns = group->self_ns;
        if (group->total_ns)
            grouping->groups.items[grouping->count++] = *group;
    }
    grouping->groups.count = grouping->count;
}

static struct error *make_groups(struct grouping *grouping, struct profile *profile,
                                 struct grouping_part part) {
    const struct key_list *keys = &grouping->frames.keys;
    if (!key_list_needs_loops(keys))
        return group_by_any(grouping, profile, part);
    TRY(key_list_prepare(keys, profile));
    part.leaders = 0;
    TRY(group_by_any(grouping, profile, part));
    trim_remainders(grouping, profile);
    return NULL;
}

struct error *grouping_init_part(struct grouping *grouping, struct profile *profile,
                                 const struct key_list *keys, struct grouping_part part) {
    sort_keys(grouping, profile, keys);
    TRY(make_groups(grouping, profile, part));
    grouping->wholes_ns[MEASURE_CPU] = grouping->total_ns;
    return NULL;
}

static uint64_t classes_of(const struct group *group) {
    return map_pair(group->sample_class, group->frame_class);
}

/* The classifiers last from one measure to the next, so a group keeps its classes. */
struct error *grouping_init_measures(struct grouping *grouping, struct profile *profile,
                                     const struct key_list *keys, struct grouping_part part,
                                     const struct measure_list *measures) {
    if (measures->count == 1)
        return grouping_init_part(grouping, profile, keys, part);
    sort_keys(grouping, profile, keys);
    size_t width = grouping->width = measure_list_width(measures);
    CLEANUP(vector_deinit) VECTOR(struct group) joined = {0};
    /* Backwards, which leaves the profile weighed by CPU time. */
    for (size_t i = measures->count; i--;) {
        enum measure_id id = measures->ids[i];
        profile_set_measure(profile, id);
        grouping->groups.count = 0;
        TRY(make_groups(
            grouping, profile,
            (struct grouping_part){GROUPING_SELF_AND_TOTAL, .function = part.function}));
        grouping->wholes_ns[id] = grouping->total_ns;
        VECTOR_FOR_EACH (group, &grouping->groups) {
            uint32_t place =
                map_intern(&grouping->places, classes_of(group), (uint32_t)joined.count + 1);
            if (place > joined.count)
                vector_push(&joined, *group);
            vector_resize(&grouping->amounts, joined.count * width);
            grouping->amounts.items[(place - 1) * width + id] =
                (struct amounts){group->self_ns, group->total_ns};
        }
    }
    grouping->groups.count = 0;
    for (size_t i = 0; i < joined.count; i++) {
        struct amounts cpu = grouping->amounts.items[i * width + MEASURE_CPU];
        vector_push(&grouping->groups,
                    (struct group){joined.items[i].sample_class, joined.items[i].frame_class,
                                   cpu.self_ns, cpu.total_ns});
    }
    grouping->count = joined.count;
    return NULL;
}

struct error *grouping_count_samples(struct grouping *grouping, struct profile *profile) {
    struct grouping timed = *grouping;
    memset(&grouping->groups, 0, sizeof grouping->groups);
    profile_set_weighs_counts(profile, true);
    struct error *error =
        make_groups(grouping, profile, (struct grouping_part){GROUPING_SELF_AND_TOTAL});
    profile_set_weighs_counts(profile, false);
    VECTOR_FOR_EACH (group, &grouping->groups)
        if (group->self_ns)
            map_set(&grouping->sample_counts, classes_of(group),
                    (uint32_t)MIN(group->self_ns, UINT32_MAX));
    vector_deinit(&grouping->groups);
    grouping->groups = timed.groups;
    grouping->count = timed.count;
    grouping->total_ns = timed.total_ns;
    memcpy(grouping->wholes_ns, timed.wholes_ns, sizeof timed.wholes_ns);
    return error ? error : profile_weigh(profile);
}

uint32_t grouping_sample_count(const struct grouping *grouping, const struct group *group) {
    return map_get(&grouping->sample_counts, classes_of(group));
}

void grouping_deinit(struct grouping *grouping) {
    map_deinit(&grouping->sample_counts);
    vector_deinit(&grouping->groups);
    classifier_deinit(&grouping->samples);
    classifier_deinit(&grouping->frames);
    vector_deinit(&grouping->amounts);
    map_deinit(&grouping->places);
}

struct amounts grouping_amounts(const struct grouping *grouping, const struct group *group,
                                enum measure_id measure) {
    if (measure == MEASURE_CPU)
        return (struct amounts){group->self_ns, group->total_ns};
    uint32_t place = map_get(&grouping->places, classes_of(group));
    return place && measure < grouping->width
               ? grouping->amounts.items[(place - 1) * grouping->width + measure]
               : (struct amounts){0};
}

int grouping_compare(const void *left, const void *right) {
    const struct group *first = left;
    const struct group *second = right;
    int order = COMPARE(second->self_ns, first->self_ns);
    if (!order)
        order = COMPARE(second->total_ns, first->total_ns);
    if (!order)
        order = COMPARE(first->sample_class, second->sample_class);
    return order ? order : COMPARE(first->frame_class, second->frame_class);
}

struct subject grouping_subject(const struct grouping *grouping, const struct group *group) {
    struct subject subject = grouping->samples.examples.items[group->sample_class - 1];
    const struct subject *frame = &grouping->frames.examples.items[group->frame_class - 1];
    subject.location = frame->location;
    subject.site = frame->site;
    subject.outer_loop = frame->outer_loop;
    return subject;
}
