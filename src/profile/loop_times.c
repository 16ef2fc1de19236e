#include "profile/loop_times.h"

#include "profile/tree_walk.h"

struct tally {
    const struct source_loops *source;
    const uint64_t *stack_ns;
    struct loop_times *times;
    uint32_t *loop_depths, *version_depths; /* how often each is on the stack being visited */
};

static void cross(struct amounts *time, uint32_t *depth, uint64_t total_ns, bool leaving) {
    if (leaving)
        --*depth;
    else if ((*depth)++ == 0)
        time->total_ns += total_ns;
}

static void cross_version(struct tally *tally, uint32_t version, uint64_t total_ns, bool leaving) {
    if (!version)
        return;
    uint32_t loop = tally->source->versions.items[version].source_loop;
    cross(&tally->times->versions[version], &tally->version_depths[version], total_ns, leaving);
    cross(&tally->times->loops[loop], &tally->loop_depths[loop], total_ns, leaving);
}

static uint32_t version_of(const struct source_loops *source, uint32_t machine_loop) {
    const struct mapped_loop *loop = &source->map.loops.items[machine_loop];
    const struct mapped_function *function = &source->map.functions.items[loop->function];
    return source->block_versions.items[loop->function]
        .items[function->forest.loops.items[loop->index].header];
}

/* Enters or leaves all the loops around a location. */
static void cross_location(struct tally *tally, uint32_t location, uint64_t total_ns,
                           bool leaving) {
    const struct source_loops *source = tally->source;
    cross_version(tally, source->location_versions.items[location], total_ns, leaving);
    for (uint32_t loop = source->map.locations.items[location].loop; loop;
         loop = source->map.loops.items[loop].parent)
        cross_version(tally, version_of(source, loop), total_ns, leaving);
}

static void add_totals(struct tally *tally, const struct result *result) {
    const struct result_stack *stacks = result->stacks.items;
    size_t count = result->stacks.count;
    AUTO_FREE uint64_t *totals_ns = memory_allocate(count, sizeof *totals_ns);
    AUTO_FREE struct tree_links *links = memory_allocate(count, sizeof *links);
    for (uint32_t id = (uint32_t)count; id-- > 1;) {
        totals_ns[id] += tally->stack_ns[id];
        totals_ns[stacks[id].parent] += totals_ns[id];
        if (totals_ns[id])
            tree_attach(links, id, stacks[id].parent);
    }
    for (struct tree_step step = {0}; tree_advance(links, &step);)
        cross_location(tally, stacks[step.node].location, totals_ns[step.node], step.leaving);
}

static void add_self_times(struct tally *tally, const struct result *result) {
    const struct result_stack *stacks = result->stacks.items;
    size_t count = result->stacks.count;
    AUTO_FREE uint32_t *nearest = memory_allocate(count, sizeof *nearest);
    for (size_t id = 1; id < count; id++) {
        uint32_t version = tally->source->location_versions.items[stacks[id].location];
        uint32_t loop = tally->source->versions.items[version].source_loop;
        nearest[id] = version ? loop : nearest[stacks[id].parent];
        if (nearest[id])
            tally->times->nearest_ns[nearest[id]] += tally->stack_ns[id];
        if (version) {
            tally->times->versions[version].self_ns += tally->stack_ns[id];
            tally->times->loops[loop].self_ns += tally->stack_ns[id];
        }
    }
}

static int compare_loops(const void *left, const void *right, void *context) {
    const struct amounts *loops = context;
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    int order = COMPARE(loops[second].self_ns, loops[first].self_ns);
    if (!order)
        order = COMPARE(loops[second].total_ns, loops[first].total_ns);
    return order ? order : COMPARE(first, second);
}

void loop_times_init(struct loop_times *times, const struct source_loops *source,
                     const uint64_t *stack_ns) {
    size_t count = source->loops.count;
    *times = (struct loop_times){memory_allocate(count, sizeof *times->loops),
                                 memory_allocate(source->versions.count, sizeof *times->versions),
                                 memory_allocate(count, sizeof *times->nearest_ns)};
    AUTO_FREE uint32_t *loop_depths = memory_allocate(count, sizeof(uint32_t));
    AUTO_FREE uint32_t *version_depths = memory_allocate(source->versions.count, sizeof(uint32_t));
    struct tally tally = {source, stack_ns, times, loop_depths, version_depths};
    add_self_times(&tally, source->map.result);
    add_totals(&tally, source->map.result);
    for (uint32_t id = 1; id < count; id++)
        if (times->loops[id].total_ns)
            vector_push(&times->ranking, id);
    if (times->ranking.count)
        qsort_r(times->ranking.items, times->ranking.count, sizeof(uint32_t), compare_loops,
                times->loops);
}

void loop_times_deinit(struct loop_times *times) {
    free(times->loops);
    free(times->versions);
    free(times->nearest_ns);
    vector_deinit(&times->ranking);
}

struct error *loop_times_number(const struct source_loops *source, const struct loop_times *whole,
                                uint32_t *numbers) {
    CLEANUP(loop_times_deinit) struct loop_times own = {0};
    if (!whole) {
        struct selection everything = {0};
        CLEANUP(profile_deinit) struct profile profile = {0};
        TRY(profile_init(&profile, source->map.result, &everything));
        TRY(profile_weigh(&profile));
        loop_times_init(&own, source, profile.stack_ns);
        whole = &own;
    }
    for (uint32_t i = 0; i < whole->ranking.count; i++)
        numbers[whole->ranking.items[i]] = i + 1;
    return NULL;
}
