#include "profile/profile.h"

#include "base/clock.h"
#include "base/interner.h"
#include "profile/filter.h"
#include "profile/large_array.h"
#include "profile/loop_table.h"
#include "profile/scan.h"
#include "store/own_code.h"

#include <string.h>

#define PREFETCH_SAMPLES 32

static uint32_t *find_object_namesakes(const struct result *result) {
    uint32_t *namesakes = memory_allocate(result->objects.count, sizeof *namesakes);
    CLEANUP(interner_deinit) struct interner names = {0};
    CLEANUP(map_deinit) struct map firsts = {0};
    for (uint32_t id = 1; id < result->objects.count; id++) {
        const struct result_object *object = &result->objects.items[id];
        uint32_t kind = interner_add(&names, object->kind) * ROLE_COUNT + object->role % ROLE_COUNT;
        namesakes[id] = map_intern(&firsts, map_pair(interner_add(&names, object->name), kind), id);
    }
    return namesakes;
}

struct error *profile_init(struct profile *profile, const struct result *result,
                           const struct selection *selection) {
    *profile = (struct profile){.result = result, .selection = selection};
    profile->leaf_sites = large_array_allocate(result->sites.count, sizeof(uint32_t));
    for (uint32_t site = 1; site < result->sites.count; site++) {
        uint32_t host = selection->fold_inlined ? result->sites.items[site].host : 0;
        profile->leaf_sites[site] = host ? profile->leaf_sites[host] : site;
    }
    profile->task_paths = memory_allocate(result->tasks.count, sizeof(char *));
    profile->object_namesakes = find_object_namesakes(result);
    profile->own_frames = memory_allocate(result->stacks.count, sizeof(struct own_frame));
    TRY(measure_find(result, selection->measure, &profile->lead));
    if ((selection->from_ns || selection->to_ns) && !result_has_times(result))
        return error_usage("%s was imported from a file without times; leave out --time-filter",
                           result->directory);
    return filter_apply(profile);
}

void profile_deinit(struct profile *profile) {
    for (size_t task = 0; profile->task_paths && task < profile->result->tasks.count; task++)
        free(profile->task_paths[task]);
    free(profile->task_paths);
    free(profile->leaf_sites);
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++)
        free(profile->passes[column]);
    free(profile->wait_passes);
    free(profile->object_namesakes);
    free(profile->own_frames);
    free(profile->instructions);
    loop_table_destroy(profile->own_loops);
    free(profile->stack_ns);
    *profile = (struct profile){0};
}

void profile_set_measure(struct profile *profile, enum measure_id measure) {
    const struct measure *chosen = &measure_table[measure];
    if (profile->series == chosen->series && profile->needs == chosen->needs &&
        profile->event == chosen->event)
        return;
    profile->series = chosen->series;
    profile->needs = chosen->needs;
    profile->event = chosen->event;
    free(profile->stack_ns);
    profile->stack_ns = NULL;
    profile->total_ns = 0;
}

void profile_set_weighs_counts(struct profile *profile, bool weighs_counts) {
    profile->weighs_counts = weighs_counts;
    free(profile->stack_ns);
    profile->stack_ns = NULL;
    profile->total_ns = 0;
}

struct own_frame profile_own_frame(const struct profile *profile, uint32_t stack) {
    const struct result *result = profile->result;
    struct own_frame *frame = &profile->own_frames[stack];
    if (frame->site || !stack)
        return *frame;
    uint32_t own = own_site(result, stack);
    for (; stack; stack = result->stacks.items[stack].parent) {
        uint32_t location = result->stacks.items[stack].location;
        for (uint32_t site = result->locations.items[location].site; site;
             site = result->sites.items[site].host)
            if (site == own)
                return *frame = (struct own_frame){location, profile->leaf_sites[own]};
    }
    return *frame;
}

struct error *profile_weigh(struct profile *profile) {
    if (profile->stack_ns)
        return NULL;
    AUTO_FREE uint64_t *stack_ns =
        large_array_allocate(profile->result->stacks.count, sizeof(uint64_t));
    CLEANUP(scan_end) struct scan scan = scan_begin(profile, SCAN_COLUMN(SAMPLE_STACK));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        const uint32_t *stacks = scan.columns[SAMPLE_STACK];
        const uint32_t *weights_ns = scan.columns[SAMPLE_WEIGHT];
        for (size_t i = 0, count = scan.count; i < count; i++) {
            if (i + PREFETCH_SAMPLES < count)
                __builtin_prefetch(&stack_ns[stacks[i + PREFETCH_SAMPLES]]);
            stack_ns[stacks[i]] += weights_ns[i];
        }
    }
    profile->total_ns = scan.total_ns;
    profile->stack_ns = stack_ns;
    stack_ns = NULL;
    return NULL;
}

char *profile_explain_emptiness(const struct profile *profile) {
    const struct selection *selection = profile->selection;
    if (profile->series != SERIES_SAMPLES && !selection_is_partial(selection))
        return memory_copy_string("the result has nothing of this measure");
    if (!sample_block_has_series(profile->result, profile->series))
        return memory_copy_string("the result has no samples: the program used too little CPU "
                                  "time while it was recorded");
    if (selection->from_ns || selection->to_ns)
        return memory_format("no samples match the %s; the run lasted %.3f s",
                             selection->filters.count ? "filters in that time" : "time filter",
                             (double)result_number(profile->result, FACT_ELAPSED_NS) / NS_PER_S);
    VECTOR_FOR_EACH (filter, &selection->filters)
        if (strncasecmp(*filter, "function=", strlen("function=")) == 0)
            return memory_format("no samples match the filters; function= keeps only a function's "
                                 "own time, and " FILTER_WITHIN "= that of its callees too");
    VECTOR_FOR_EACH (filter, &selection->filters)
        if (strncasecmp(*filter, "loop=", strlen("loop=")) == 0)
            return memory_format("no samples match the filters; loop= keeps only a loop's own "
                                 "time, and " FILTER_WITHIN_LOOP
                                 "= that of its inner loops and callees too");
    return memory_copy_string("no samples match the filters");
}
