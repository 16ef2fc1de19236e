/* Samples are first sorted into one bucket for each class of the keys that are not about frames.
 * Each bucket is then spread over the classes of frames, in time proportional to what it touches.
 */
#include "profile/grouping.h"

#include "profile/class_chains.h"
#include "profile/scan.h"

#include <assert.h>

struct weighted_stack {
    uint32_t stack, weight_ns;
};

struct bucket {
    VECTOR(struct weighted_stack) samples; /* only if there are keys of frames */
    uint64_t total_ns;
};
typedef VECTOR(struct bucket) bucket_vector;

/* Between buckets, `slots` and `link_ns` (but for its unused first item) are all zero. */
struct spreader {
    struct grouping *grouping;
    struct class_chains chains; /* empty for GROUPING_SELF */
    uint32_t *leaf_classes;     /* by location; 0 until it is met */
    uint64_t *link_ns;
    u32_vector reached_links; /* each comes after its `next` */
    u32_vector slots;         /* by frame class: 1 + the index of its group in this bucket */
    uint32_t sample_class;
    size_t first_group;
};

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

/* Marks the stacks in `sampled`, which is NULL if stacks do not matter. */
static struct error *fill_buckets(struct grouping *grouping, bucket_vector *buckets,
                                  bool *sampled) {
    struct classifier *classifier = &grouping->samples;
    unsigned wanted = sampled ? SCAN_COLUMN(SAMPLE_STACK) : 0;
    for (size_t i = 0; i < classifier->keys.count; i++)
        wanted |= SCAN_COLUMN(classifier->keys.keys[i]->column);
    AUTO_FREE struct class_memo *memos = memory_allocate(
        scan_value_limit(classifier->profile->result, classifier->keys.keys[0]->column),
        sizeof(*memos));
    CLEANUP(scan_end) struct scan scan = scan_begin(classifier->profile, wanted);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        const uint32_t *weights_ns = scan.columns[SAMPLE_WEIGHT];
        const uint32_t *stacks = scan.columns[SAMPLE_STACK];
        for (size_t i = 0; i < scan.count; i++) {
            if (!weights_ns[i])
                continue;
            uint32_t class = recall_class(classifier, memos, &scan, i);
            if (class > buckets->count)
                vector_resize(buckets, class);
            assert(buckets->items); /* classes count from 1 */
            struct bucket *bucket = &buckets->items[class - 1];
            bucket->total_ns += weights_ns[i];
            if (sampled) {
                vector_push(&bucket->samples, (struct weighted_stack){stacks[i], weights_ns[i]});
                sampled[stacks[i]] = true;
            }
        }
    }
    grouping->total_ns = scan.total_ns;
    return NULL;
}

static struct spreader spreader_create(struct grouping *grouping, const bool *sampled,
                                       enum grouping_times times) {
    const struct result *result = grouping->frames.profile->result;
    struct spreader spreader = {.grouping = grouping, .sample_class = 1};
    spreader.leaf_classes = memory_allocate(result->locations.count, sizeof(uint32_t));
    if (times == GROUPING_SELF_AND_TOTAL) {
        class_chains_init(&spreader.chains, &grouping->frames, sampled);
        spreader.link_ns = memory_allocate(spreader.chains.links.count, sizeof(uint64_t));
    }
    return spreader;
}

static void spreader_destroy(struct spreader *spreader) {
    class_chains_deinit(&spreader->chains);
    free(spreader->leaf_classes);
    free(spreader->link_ns);
    vector_deinit(&spreader->reached_links);
    vector_deinit(&spreader->slots);
}

static struct group *group_of(struct spreader *spreader, uint32_t frame_class) {
    struct grouping *grouping = spreader->grouping;
    if (frame_class >= spreader->slots.count)
        vector_resize(&spreader->slots, grouping->frames.examples.count + 1);
    uint32_t *slot = &spreader->slots.items[frame_class];
    if (!*slot) {
        vector_push(&grouping->groups, (struct group){spreader->sample_class, frame_class});
        *slot = (uint32_t)(grouping->groups.count - spreader->first_group);
    }
    return &grouping->groups.items[spreader->first_group + *slot - 1];
}

/* Marks a link as listed while it has no time yet. No sum of real times reaches this bit. */
#define LINK_REACHED (UINT64_C(1) << 63)

static void reach_links(struct spreader *spreader, uint32_t head) {
    u32_vector *reached = &spreader->reached_links;
    size_t first = reached->count;
    for (uint32_t link = head; link && !spreader->link_ns[link];
         link = spreader->chains.links.items[link].next) {
        spreader->link_ns[link] = LINK_REACHED;
        vector_push(reached, link);
    }
    for (size_t last = reached->count; first + 1 < last; first++, last--) {
        uint32_t link = reached->items[first];
        reached->items[first] = reached->items[last - 1];
        reached->items[last - 1] = link;
    }
}

static void spread_stack(struct spreader *spreader, uint32_t stack, uint64_t time_ns) {
    struct classifier *frames = &spreader->grouping->frames;
    uint32_t location = frames->profile->result->stacks.items[stack].location;
    if (!spreader->leaf_classes[location]) {
        struct subject leaf = {location, profile_leaf_site(frames->profile, location)};
        spreader->leaf_classes[location] = classifier_add(frames, &leaf);
    }
    group_of(spreader, spreader->leaf_classes[location])->self_ns += time_ns;
    if (spreader->link_ns) {
        uint32_t head = spreader->chains.heads[stack];
        reach_links(spreader, head);
        spreader->link_ns[head] += time_ns;
    }
}

static void finish_bucket(struct spreader *spreader) {
    struct grouping *grouping = spreader->grouping;
    while (spreader->reached_links.count) {
        uint32_t id = spreader->reached_links.items[--spreader->reached_links.count];
        const struct class_link *link = &spreader->chains.links.items[id];
        uint64_t time_ns = spreader->link_ns[id] & ~LINK_REACHED;
        spreader->link_ns[id] = 0;
        spreader->link_ns[link->next] += time_ns;
        group_of(spreader, link->class)->total_ns += time_ns;
    }
    for (; spreader->first_group < grouping->groups.count; spreader->first_group++) {
        struct group *group = &grouping->groups.items[spreader->first_group];
        group->total_ns = MAX(group->total_ns, group->self_ns);
        assert(spreader->slots.items); /* the group was made through its slot */
        spreader->slots.items[group->frame_class] = 0;
    }
    spreader->sample_class++;
}

static struct error *group_by_frames(struct grouping *grouping, struct profile *profile,
                                     enum grouping_times times) {
    TRY(profile_weigh(profile));
    grouping->total_ns = profile->total_ns;
    classifier_add(&grouping->samples, &(struct subject){0});
    AUTO_FREE bool *sampled = memory_allocate(profile->result->stacks.count, sizeof(bool));
    for (size_t stack = 0; stack < profile->result->stacks.count; stack++)
        sampled[stack] = profile->stack_ns[stack];
    CLEANUP(spreader_destroy) struct spreader spreader = spreader_create(grouping, sampled, times);
    for (uint32_t stack = 0; stack < profile->result->stacks.count; stack++)
        if (profile->stack_ns[stack])
            spread_stack(&spreader, stack, profile->stack_ns[stack]);
    finish_bucket(&spreader);
    return NULL;
}

static struct error *group_by_samples(struct grouping *grouping) {
    CLEANUP(buckets_deinit) bucket_vector buckets = {0};
    TRY(fill_buckets(grouping, &buckets, NULL));
    classifier_add(&grouping->frames, &(struct subject){0});
    for (uint32_t i = 0; i < buckets.count; i++) {
        uint64_t time_ns = buckets.items[i].total_ns;
        vector_push(&grouping->groups, (struct group){i + 1, 1, time_ns, time_ns});
    }
    return NULL;
}

/* Sums by stack first, which leaves the costlier spreading to distinct stacks. `stack_ns` is zero
 * before and after. */
static void spread_bucket(struct spreader *spreader, const struct bucket *bucket,
                          uint64_t *stack_ns, size_t stack_count) {
    VECTOR_FOR_EACH (sample, &bucket->samples)
        stack_ns[sample->stack] += sample->weight_ns;
    /* For a large bucket, going through all stacks in order is kinder to the cache. */
    bool in_order = bucket->samples.count > stack_count / 16;
    for (size_t i = 0; i < (in_order ? stack_count : bucket->samples.count); i++) {
        uint32_t stack = in_order ? (uint32_t)i : bucket->samples.items[i].stack;
        if (stack_ns[stack])
            spread_stack(spreader, stack, stack_ns[stack]);
        stack_ns[stack] = 0;
    }
    finish_bucket(spreader);
}

static struct error *group_by_both(struct grouping *grouping, const struct result *result,
                                   enum grouping_times times) {
    CLEANUP(buckets_deinit) bucket_vector buckets = {0};
    AUTO_FREE bool *sampled = memory_allocate(result->stacks.count, sizeof(bool));
    TRY(fill_buckets(grouping, &buckets, sampled));
    CLEANUP(spreader_destroy) struct spreader spreader = spreader_create(grouping, sampled, times);
    AUTO_FREE uint64_t *stack_ns = memory_allocate(result->stacks.count, sizeof(uint64_t));
    VECTOR_FOR_EACH (bucket, &buckets) {
        spread_bucket(&spreader, bucket, stack_ns, result->stacks.count);
        vector_deinit(&bucket->samples);
    }
    return NULL;
}

struct error *grouping_init(struct grouping *grouping, struct profile *profile,
                            const struct key_list *keys, enum grouping_times times) {
    *grouping = (struct grouping){.samples.profile = profile, .frames.profile = profile};
    for (size_t i = 0; i < keys->count; i++) {
        struct key_list *part = keys->keys[i]->column == SAMPLE_STACK ? &grouping->frames.keys
                                                                      : &grouping->samples.keys;
        part->keys[part->count++] = keys->keys[i];
    }
    if (!grouping->samples.keys.count)
        return group_by_frames(grouping, profile, times);
    if (!grouping->frames.keys.count)
        return group_by_samples(grouping);
    return group_by_both(grouping, profile->result, times);
}

void grouping_deinit(struct grouping *grouping) {
    vector_deinit(&grouping->groups);
    classifier_deinit(&grouping->samples);
    classifier_deinit(&grouping->frames);
}

struct subject grouping_subject(const struct grouping *grouping, const struct group *group) {
    struct subject subject = grouping->samples.examples.items[group->sample_class - 1];
    const struct subject *frame = &grouping->frames.examples.items[group->frame_class - 1];
    subject.location = frame->location;
    subject.site = frame->site;
    return subject;
}
