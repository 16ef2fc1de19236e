#include "profile/group_source.h"

#include "profile/loop_keys.h"
#include "profile/scan.h"

#include <assert.h>

#define PREFETCH_SAMPLES 16

struct weighted_stack {
    uint32_t stack, weight_ns;
};

struct bucket {
    VECTOR(struct weighted_stack) samples; /* only if there are keys of frames */
    uint64_t total_ns;                     /* only if there are none */
};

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
static struct error *fill_buckets(struct group_source *source, bool *sampled) {
    struct classifier *classifier = &source->grouping->samples;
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
        vector_resize(&source->buckets, classifier->examples.count);
        add_block(source->buckets.items, &scan, classes, sampled);
    }
    source->grouping->total_ns = scan.total_ns;
    return NULL;
}

/* All samples are of one class, so the profile's sums stand in for its bucket. */
static struct error *add_stacks(struct group_source *source, struct profile *profile,
                                struct grouping_part part) {
    TRY(profile_weigh(profile));
    source->grouping->total_ns = profile->total_ns;
    classifier_add(&source->grouping->samples, &(struct subject){0});
    size_t stack_count = profile->result->stacks.count;
    AUTO_FREE bool *sampled = memory_allocate(stack_count, sizeof(bool));
    for (size_t stack = 0; stack < stack_count; stack++)
        sampled[stack] = profile->stack_ns[stack];
    source->spreader = spreader_create(source->grouping, sampled, part);
    for (size_t stack = 0; stack < stack_count; stack++)
        if (sampled[stack])
            spreader_add(&source->spreader, (uint32_t)stack, profile->stack_ns[stack]);
    return NULL;
}

struct error *group_source_init(struct group_source *source, struct grouping *grouping,
                                struct profile *profile, struct grouping_part part) {
    *source = (struct group_source){grouping};
    if (!grouping->samples.keys.count)
        return add_stacks(source, profile, part);
    if (!grouping->frames.keys.count) {
        classifier_add(&grouping->frames, &(struct subject){0});
        return fill_buckets(source, NULL);
    }
    AUTO_FREE bool *sampled = memory_allocate(profile->result->stacks.count, sizeof(bool));
    TRY(fill_buckets(source, sampled));
    source->spreader = spreader_create(grouping, sampled, part);
    return NULL;
}

void group_source_deinit(struct group_source *source) {
    VECTOR_FOR_EACH (bucket, &source->buckets)
        vector_deinit(&bucket->samples);
    vector_deinit(&source->buckets);
    spreader_destroy(&source->spreader);
}

static void spread_bucket(struct group_source *source, size_t index) {
    if (index >= source->buckets.count)
        return;
    const struct weighted_stack *samples = source->buckets.items[index].samples.items;
    for (size_t i = 0, count = source->buckets.items[index].samples.count; i < count; i++) {
        size_t soon = i + PREFETCH_SAMPLES, later = soon + PREFETCH_SAMPLES;
        if (later < count)
            spreader_prefetch(&source->spreader, samples[soon].stack, samples[later].stack);
        spreader_add(&source->spreader, samples[i].stack, samples[i].weight_ns);
    }
}

void group_source_next(struct group_source *source) {
    size_t index = source->classes_done++;
    struct bucket empty = {0};
    struct bucket *bucket = index < source->buckets.count ? &source->buckets.items[index] : &empty;
    if (source->spreader.grouping) {
        spread_bucket(source, index);
        spreader_finish_class(&source->spreader);
        vector_deinit(&bucket->samples);
    } else if (bucket->total_ns) {
        vector_push(&source->grouping->groups,
                    (struct group){(uint32_t)index + 1, 1, bucket->total_ns, bucket->total_ns});
        source->grouping->count++;
    }
}

size_t group_source_skip(struct group_source *source, uint32_t *marks) {
    spread_bucket(source, source->classes_done++);
    return spreader_skip_class(&source->spreader, marks);
}

uint64_t group_source_most_self(struct group_source *source, size_t index) {
    spread_bucket(source, index);
    return spreader_take_most_self(&source->spreader);
}

void group_source_trim_remainders(struct grouping *grouping, const struct profile *profile) {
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
