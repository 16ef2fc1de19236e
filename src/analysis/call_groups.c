#include "analysis/call_groups.h"

#include "analysis/call_counts.h"
#include "profile/scan.h"

struct error *call_groups_check(const struct key_list *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        const struct key *key = keys->keys[i];
        if (key->column != SAMPLE_THREAD && key != &key_table[KEY_FUNCTION] &&
            key != &key_table[KEY_MODULE] && key != &key_table[KEY_SOURCE_FILE])
            return error_usage("calls are not counted by %s; group them by function, module, "
                               "source-file, thread, process, rank or host",
                               key->name);
    }
    return NULL;
}

static struct subject subject_of(const struct result *result, struct sample row) {
    return (struct subject){result->stacks.items[row.stack].location,
                            result_stack_owner_site(result, row.stack),
                            {[SAMPLE_THREAD] = row.thread}};
}

static struct error *find_counted(struct grouping *grouping, const struct profile *profile,
                                  struct map *frame_classes) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_CALLS, SCAN_COLUMN(SAMPLE_STACK));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            if (!call_counts_stack_passes(profile, scan.columns[SAMPLE_STACK][i]))
                continue;
            struct subject subject = subject_of(profile->result, scan_row(&scan, i));
            map_set(frame_classes, classifier_add(&grouping->frames, &subject), true);
        }
    }
    return NULL;
}

static struct error *add_calls(struct call_groups *groups, const struct profile *profile,
                               struct map *places) {
    struct grouping *grouping = &groups->grouping;
    CLEANUP(scan_end)
    struct scan scan =
        scan_begin_series(profile, SERIES_CALLS, CALL_COUNTS_COLUMNS | SCAN_COLUMN(SAMPLE_THREAD));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            if (!row.stack || !(row.value | row.value_high))
                continue;
            struct subject subject = subject_of(profile->result, row);
            struct group group = {classifier_add(&grouping->samples, &subject),
                                  classifier_add(&grouping->frames, &subject)};
            uint32_t place = map_intern(places, map_pair(group.sample_class, group.frame_class),
                                        (uint32_t)groups->calls.count + 1);
            if (place > groups->calls.count) {
                vector_push(&grouping->groups, group);
                vector_push(&groups->calls, 0);
            }
            groups->calls.items[place - 1] += map_pair(row.value_high, row.value);
        }
    }
    return NULL;
}

struct error *call_groups_init(struct call_groups *groups, struct profile *profile,
                               const struct key_list *keys) {
    *groups = (struct call_groups){0};
    TRY(grouping_init(&groups->grouping, profile, keys, GROUPING_SELF_AND_TOTAL));
    vector_sort(&groups->grouping.groups, grouping_compare);
    CLEANUP(map_deinit) struct map counted = {0};
    CLEANUP(map_deinit) struct map places = {0};
    bool has_counts = call_counts_follow_selection(profile);
    if (has_counts)
        TRY(find_counted(&groups->grouping, profile, &counted));
    VECTOR_FOR_EACH (group, &groups->grouping.groups) {
        vector_push(&groups->calls, map_get(&counted, group->frame_class) ? 0 : CELL_BLANK);
        map_set(&places, map_pair(group->sample_class, group->frame_class),
                (uint32_t)groups->calls.count);
    }
    return has_counts ? add_calls(groups, profile, &places) : NULL;
}

void call_groups_deinit(struct call_groups *groups) {
    grouping_deinit(&groups->grouping);
    vector_deinit(&groups->calls);
}
