#include "profile/group_join.h"

#include "profile/group_source.h"

#include <string.h>

/* The sources share the classifiers, and put their groups into `grouping->groups` in turn. */
struct join {
    struct grouping *grouping;
    const struct measure_list *measures;
    struct grouping_part part;
    struct group_source sources[MEASURE_COUNT]; /* like `measures->ids` */
    group_vector groups;                        /* each one's place is its index, plus 1 */
    uint32_t *places; /* by class of frames, in the current class of samples; else 0 */
    size_t count;     /* with those that were left out */
    bool has_leaders; /* the first `part.leaders` groups are in order, and others were left out */
};

static void join_deinit(struct join *join) {
    for (size_t i = 0; i < join->measures->count; i++)
        group_source_deinit(&join->sources[i]);
    vector_deinit(&join->groups);
    free(join->places);
}

static void join_measure(struct join *join, enum measure_id id) {
    struct grouping *grouping = join->grouping;
    VECTOR_FOR_EACH (group, &grouping->groups) {
        uint32_t *place = &join->places[group->frame_class];
        if (!*place) {
            *place = (uint32_t)join->groups.count + 1;
            vector_push(&join->groups,
                        (struct group){group->sample_class, group->frame_class, .place = *place});
            vector_resize(&grouping->amounts, join->groups.count * grouping->width);
        }
        if (id == MEASURE_CPU) {
            join->groups.items[*place - 1].self_ns = group->self_ns;
            join->groups.items[*place - 1].total_ns = group->total_ns;
        }
        group_join_amounts(grouping, *place)[id] =
            (struct amounts){group->self_ns, group->total_ns};
    }
    grouping->groups.count = 0;
}

/* Takes a group of the class that was just joined. */
static bool may_lead(struct join *join, const struct group *group) {
    const struct grouping_part *part = &join->part;
    if (part->wants && !part->wants(group, part->context))
        return false;
    join->count++;
    return !join->has_leaders ||
           part->compare(group, &join->groups.items[part->leaders - 1], part->context) < 0;
}

static void join_class(struct join *join, const struct profile *profile) {
    struct grouping *grouping = join->grouping;
    uint32_t kept = (uint32_t)join->groups.count;
    for (size_t i = join->measures->count; i--;) {
        group_source_next(&join->sources[i]);
        if (key_list_needs_loops(&grouping->frames.keys))
            group_source_trim_remainders(grouping, profile);
        join_measure(join, join->measures->ids[i]);
    }
    for (size_t i = kept; i < join->groups.count; i++) {
        struct group group = join->groups.items[i];
        join->places[group.frame_class] = 0;
        if (!may_lead(join, &group))
            continue;
        memmove(group_join_amounts(grouping, kept + 1), group_join_amounts(grouping, group.place),
                grouping->width * sizeof(struct amounts));
        group.place = kept + 1;
        join->groups.items[kept++] = group;
    }
    join->groups.count = kept;
    grouping->amounts.count = kept * grouping->width;
}

static void keep_leaders(struct join *join) {
    struct grouping *grouping = join->grouping;
    struct group *groups = join->groups.items;
    size_t count = join->part.leaders, row_size = grouping->width * sizeof(struct amounts);
    qsort_r(groups, join->groups.count, sizeof *groups, join->part.compare, join->part.context);
    AUTO_FREE char *rows = memory_allocate(count, row_size);
    for (uint32_t i = 0; i < count; i++) {
        memcpy(rows + i * row_size, group_join_amounts(grouping, groups[i].place), row_size);
        groups[i].place = i + 1;
    }
    memcpy(grouping->amounts.items, rows, count * row_size);
    grouping->amounts.count = count * grouping->width;
    join->groups.count = count;
    join->has_leaders = true;
}

static int compare_falling(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Marks the classes of samples that hold no leader, since so many others have a larger group.
 * Theirs need only be counted, which cannot be done blindly where some groups are dropped. */
static void find_hopeless(struct join *join, bool *is_hopeless, size_t count) {
    const struct grouping_part *part = &join->part;
    const struct key_list *keys = &join->grouping->frames.keys;
    if (!part->is_by_self || !part->leaders || count <= part->leaders || !keys->count ||
        part->wants || key_list_needs_loops(keys))
        return;
    size_t source = 0;
    while (join->measures->ids[source] != part->measure)
        source++;
    AUTO_FREE uint64_t *most_ns = memory_allocate(count, sizeof *most_ns);
    AUTO_FREE uint64_t *sorted_ns = memory_allocate(count, sizeof *sorted_ns);
    for (size_t i = 0; i < count; i++)
        sorted_ns[i] = most_ns[i] = group_source_most_self(&join->sources[source], i);
    qsort(sorted_ns, count, sizeof *sorted_ns, compare_falling);
    for (size_t i = 0; i < count; i++)
        is_hopeless[i] = most_ns[i] < sorted_ns[part->leaders - 1];
}

static void join_classes(struct join *join, const struct profile *profile) {
    const struct grouping_part *part = &join->part;
    size_t count = join->grouping->samples.examples.count;
    size_t frame_limit = join->grouping->frames.examples.count + 1;
    join->places = memory_allocate(frame_limit, sizeof *join->places);
    AUTO_FREE uint32_t *marks = memory_allocate(frame_limit, sizeof *marks);
    AUTO_FREE bool *is_hopeless = memory_allocate(count, sizeof *is_hopeless);
    find_hopeless(join, is_hopeless, count);
    for (size_t index = 0; index < count; index++) {
        if (is_hopeless[index]) {
            for (size_t i = 0; i < join->measures->count; i++)
                join->count += group_source_skip(&join->sources[i], marks);
            continue;
        }
        if (part->leaders && part->compare && join->groups.count / 2 >= part->leaders)
            keep_leaders(join);
        join_class(join, profile);
    }
}

struct error *group_join_measures(struct grouping *grouping, struct profile *profile,
                                  struct grouping_part part, const struct measure_list *measures) {
    grouping->width = measure_list_width(measures);
    CLEANUP(join_deinit) struct join join = {grouping, measures, part};
    /* Backwards, which leaves the profile weighed by CPU time. */
    for (size_t i = measures->count; i--;) {
        profile_set_measure(profile, measures->ids[i]);
        TRY(group_source_init(
            &join.sources[i], grouping, profile,
            (struct grouping_part){GROUPING_SELF_AND_TOTAL, .function = part.function}));
        grouping->wholes_ns[measures->ids[i]] = grouping->total_ns;
    }
    join_classes(&join, profile);
    vector_deinit(&grouping->groups);
    grouping->groups = join.groups;
    join.groups = (group_vector){0};
    grouping->count = join.count;
    return NULL;
}
