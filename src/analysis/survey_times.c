#include "analysis/survey_times.h"

#include "profile/tree_walk.h"

struct tally {
    const struct source_loops *source;
    struct survey_loop *loops;
    struct survey_version *versions;
    uint32_t *loop_depths, *version_depths; /* how often each is on the stack being visited */
};

static void cross(struct survey_time *time, uint32_t *depth, uint64_t total_ns, bool leaving) {
    if (leaving)
        --*depth;
    else if ((*depth)++ == 0)
        time->total_ns += total_ns;
}

static void cross_version(struct tally *tally, uint32_t version, uint64_t total_ns, bool leaving) {
    if (!version)
        return;
    uint32_t loop = tally->source->versions.items[version].source_loop;
    cross(&tally->versions[version].time, &tally->version_depths[version], total_ns, leaving);
    cross(&tally->loops[loop].time, &tally->loop_depths[loop], total_ns, leaving);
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

static void add_totals(struct tally *tally, const struct profile *profile) {
    const struct result_stack *stacks = profile->result->stacks.items;
    size_t count = profile->result->stacks.count;
    AUTO_FREE uint64_t *totals_ns = memory_allocate(count, sizeof *totals_ns);
    AUTO_FREE struct tree_links *links = memory_allocate(count, sizeof *links);
    for (uint32_t id = (uint32_t)count; id-- > 1;) {
        totals_ns[id] += profile->stack_ns[id];
        totals_ns[stacks[id].parent] += totals_ns[id];
        if (totals_ns[id])
            tree_attach(links, id, stacks[id].parent);
    }
    for (struct tree_step step = {0}; tree_advance(links, &step);)
        cross_location(tally, stacks[step.node].location, totals_ns[step.node], step.leaving);
}

static void add_self_times(struct tally *tally, const struct profile *profile) {
    const struct result_stack *stacks = profile->result->stacks.items;
    size_t count = profile->result->stacks.count;
    AUTO_FREE uint32_t *nearest = memory_allocate(count, sizeof *nearest);
    for (size_t id = 1; id < count; id++) {
        uint32_t version = tally->source->location_versions.items[stacks[id].location];
        uint32_t loop = tally->source->versions.items[version].source_loop;
        nearest[id] = version ? loop : nearest[stacks[id].parent];
        if (nearest[id])
            tally->loops[nearest[id]].nearest_ns += profile->stack_ns[id];
        if (version) {
            tally->versions[version].time.self_ns += profile->stack_ns[id];
            tally->loops[loop].time.self_ns += profile->stack_ns[id];
        }
    }
}

void survey_times_add(const struct source_loops *source, const struct profile *profile,
                      struct survey_loop *loops, struct survey_version *versions) {
    AUTO_FREE uint32_t *loop_depths = memory_allocate(source->loops.count, sizeof(uint32_t));
    AUTO_FREE uint32_t *version_depths = memory_allocate(source->versions.count, sizeof(uint32_t));
    struct tally tally = {source, loops, versions, loop_depths, version_depths};
    add_self_times(&tally, profile);
    add_totals(&tally, profile);
}
