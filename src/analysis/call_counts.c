#include "analysis/call_counts.h"

#include "base/map.h"
#include "profile/call_graph.h"
#include "profile/filter.h"

#define BATCH_ROWS 128

bool call_counts_exist(const struct result *result) {
    return sample_block_has_series(result, SERIES_CALLS);
}

bool call_counts_follow_selection(const struct profile *profile) {
    static const enum key_id finer_keys[] = {KEY_SOURCE_LINE, KEY_ADDRESS, KEY_LOOP,
                                             KEY_BASIC_BLOCK};
    for (enum sample_column column = SAMPLE_CPU; column < SAMPLE_COLUMN_COUNT; column++)
        if (profile->passes[column])
            return false;
    for (size_t i = 0; i < COUNT_OF(finer_keys); i++)
        if (filter_uses(profile->selection, finer_keys[i], false))
            return false;
    return !filter_uses(profile->selection, KEY_FUNCTION, true) &&
           !filter_uses(profile->selection, KEY_LOOP, true);
}

static uint32_t callee_of(const struct result *result, uint32_t stack) {
    return result->sites.items[result_stack_owner_site(result, stack)].function;
}

static uint32_t caller_of(const struct profile *profile, uint32_t stack, uint32_t callee) {
    const struct result *result = profile->result;
    const struct result_site *sites = result->sites.items;
    const struct result_stack *frame = &result->stacks.items[result->stacks.items[stack].parent];
    uint32_t site = result->locations.items[frame->location].site;
    /* Of three frames, this is the hook's place: in the callee, or where that was inlined. */
    if (frame->parent && sites[site].function == callee)
        site = sites[site].host
                   ? sites[site].host
                   : result->locations.items[result->stacks.items[frame->parent].location].site;
    uint32_t function = sites[profile->leaf_sites[site]].function;
    return result->functions.items[function].marker ? 0 : function;
}

static struct counted_arc *find_arc(struct call_counts *counts, struct map *places, uint32_t caller,
                                    uint32_t callee) {
    uint32_t place = map_intern(places, map_pair(caller, callee), (uint32_t)counts->arcs.count + 1);
    if (place > counts->arcs.count)
        vector_push(&counts->arcs, (struct counted_arc){caller, callee});
    return &counts->arcs.items[place - 1];
}

static struct error *add_times(struct call_counts *counts, struct profile *profile,
                               struct map *places) {
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(call_tree_init(&tree, profile, NULL));
    CLEANUP(call_graph_deinit) struct call_graph graph;
    call_graph_init(&graph, &tree);
    counts->total_ns = tree.whole_ns;
    for (size_t i = 0; i < MIN(tree.function_count, profile->result->functions.count); i++)
        counts->functions[i].times = graph.functions[i];
    VECTOR_FOR_EACH (edge, &graph.edges)
        find_arc(counts, places, edge->caller, edge->callee)->times = edge->times;
    return NULL;
}

static struct error *mark_counted(struct call_counts *counts, const struct profile *profile) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_CALLS, SCAN_COLUMN(SAMPLE_STACK));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t stack = scan.columns[SAMPLE_STACK][i];
            if (call_counts_stack_passes(profile, stack))
                counts->functions[callee_of(profile->result, stack)].is_counted = true;
        }
    }
    return NULL;
}

/* Each step is a loop of its own, so that its cache misses overlap. */
static void add_batch(struct call_counts *counts, const struct profile *profile, struct map *places,
                      const struct scan *scan, size_t first) {
    const uint32_t *stacks = &scan->columns[SAMPLE_STACK][first];
    size_t count = MIN(scan->count - first, BATCH_ROWS);
    uint32_t callees[BATCH_ROWS], callers[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        callees[i] = callee_of(profile->result, stacks[i]);
    for (size_t i = 0; i < count; i++) {
        callers[i] = caller_of(profile, stacks[i], callees[i]);
        map_prefetch(places, map_pair(callers[i], callees[i]));
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t calls = map_pair(scan->columns[SAMPLE_VALUE_HIGH][first + i],
                                  scan->columns[SAMPLE_VALUE][first + i]);
        if (!calls || !callees[i])
            continue;
        find_arc(counts, places, callers[i], callees[i])->calls += calls;
        counts->functions[callees[i]].calls += calls;
        counts->calls += calls;
    }
}

static struct error *add_calls(struct call_counts *counts, const struct profile *profile,
                               struct map *places) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_CALLS, CALL_COUNTS_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t first = 0; first < scan.count; first += BATCH_ROWS)
            add_batch(counts, profile, places, &scan, first);
    }
    return NULL;
}

struct error *call_counts_init(struct call_counts *counts, struct profile *profile) {
    *counts = (struct call_counts){
        memory_allocate(profile->result->functions.count, sizeof *counts->functions)};
    CLEANUP(map_deinit) struct map places = {0};
    TRY(add_times(counts, profile, &places));
    if (!call_counts_follow_selection(profile))
        return NULL;
    TRY(mark_counted(counts, profile));
    return add_calls(counts, profile, &places);
}

struct error *call_counts_sum(const struct profile *profile, uint64_t *calls) {
    *calls = 0;
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_CALLS, CALL_COUNTS_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            *calls += map_pair(scan.columns[SAMPLE_VALUE_HIGH][i], scan.columns[SAMPLE_VALUE][i]);
    }
    return NULL;
}

void call_counts_deinit(struct call_counts *counts) {
    free(counts->functions);
    vector_deinit(&counts->arcs);
    *counts = (struct call_counts){0};
}
