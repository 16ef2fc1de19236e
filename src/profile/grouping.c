#include "profile/grouping.h"

#include "profile/group_join.h"
#include "profile/group_source.h"

#include <assert.h>
#include <string.h>

/* Needs no chains, since callers do not count. No frame has a class yet. */
static struct error *group_by_leaves(struct grouping *grouping, struct profile *profile) {
    TRY(profile_weigh(profile));
    grouping->total_ns = profile->total_ns;
    classifier_add(&grouping->samples, &(struct subject){0});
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
    return NULL;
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
    if (!grouping->samples.keys.count && !grouping->frames.examples.count &&
        part.times == GROUPING_SELF && !part.function)
        return group_by_leaves(grouping, profile);
    CLEANUP(group_source_deinit) struct group_source source = {0};
    TRY(group_source_init(&source, grouping, profile, part));
    while (source.classes_done < grouping->samples.examples.count)
        group_source_next(&source);
    return NULL;
}

static struct error *make_groups(struct grouping *grouping, struct profile *profile,
                                 struct grouping_part part) {
    const struct key_list *keys = &grouping->frames.keys;
    if (!key_list_needs_loops(keys))
        return group_by_any(grouping, profile, part);
    TRY(key_list_prepare(keys, profile));
    part.leaders = 0;
    TRY(group_by_any(grouping, profile, part));
    group_source_trim_remainders(grouping, profile);
    return NULL;
}

struct error *grouping_init(struct grouping *grouping, struct profile *profile,
                            const struct key_list *keys, enum grouping_times times) {
    return grouping_init_part(grouping, profile, keys, (struct grouping_part){times});
}

struct error *grouping_init_part(struct grouping *grouping, struct profile *profile,
                                 const struct key_list *keys, struct grouping_part part) {
    sort_keys(grouping, profile, keys);
    TRY(make_groups(grouping, profile, part));
    grouping->wholes_ns[MEASURE_CPU] = grouping->total_ns;
    return NULL;
}

struct error *grouping_init_measures(struct grouping *grouping, struct profile *profile,
                                     const struct key_list *keys, struct grouping_part part,
                                     const struct measure_list *measures) {
    if (measures->count == 1 && !part.compare && !part.wants)
        return grouping_init_part(grouping, profile, keys, part);
    sort_keys(grouping, profile, keys);
    TRY(key_list_prepare(keys, profile));
    return group_join_measures(grouping, profile, part, measures);
}

static uint64_t classes_of(const struct group *group) {
    return map_pair(group->sample_class, group->frame_class);
}

struct error *grouping_count_samples(struct grouping *grouping, struct profile *profile) {
    struct grouping timed = *grouping;
    memset(&grouping->groups, 0, sizeof grouping->groups);
    profile_set_weighs_counts(profile, true);
    struct error *error = make_groups(grouping, profile, (struct grouping_part){GROUPING_SELF});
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
}

struct amounts grouping_amounts(const struct grouping *grouping, const struct group *group,
                                enum measure_id measure) {
    if (measure == MEASURE_CPU)
        return (struct amounts){group->self_ns, group->total_ns};
    return measure < grouping->width ? group_join_amounts(grouping, group->place)[measure]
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
