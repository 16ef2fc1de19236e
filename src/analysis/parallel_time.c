#include "analysis/parallel_time.h"

#include "profile/loop_times.h"
#include "profile/scan.h"
#include "store/own_code.h"

static uint32_t innermost_loop(const struct source_loops *source, uint32_t location) {
    return source->versions.items[source->location_versions.items[location]].source_loop;
}

/* The loops' total times on the marked stacks, and on all that go on from those. */
static uint64_t *sum_below(const struct survey *survey, const struct profile *profile,
                           bool *is_marked) {
    const struct source_loops *source = &survey->source;
    const struct result *result = profile->result;
    AUTO_FREE uint64_t *stack_ns = memory_allocate(result->stacks.count, sizeof *stack_ns);
    for (size_t id = 1; id < result->stacks.count; id++) {
        is_marked[id] |= is_marked[result->stacks.items[id].parent];
        stack_ns[id] = is_marked[id] ? profile->stack_ns[id] : 0;
    }
    CLEANUP(loop_times_deinit) struct loop_times times;
    loop_times_init(&times, source, stack_ns);
    uint64_t *times_ns = memory_allocate(source->loops.count, sizeof *times_ns);
    for (size_t id = 1; id < source->loops.count; id++)
        times_ns[id] = times.loops[id].total_ns;
    return times_ns;
}

/* `nearest` gives each stack its innermost loop. */
static struct error *find_shared_loops(const struct profile *profile, const uint32_t *nearest,
                                       size_t loop_count, bool *is_shared) {
    const struct result_thread *threads = profile->result->threads.items;
    AUTO_FREE uint32_t *last_threads = memory_allocate(loop_count, sizeof *last_threads);
    CLEANUP(scan_end)
    struct scan scan = scan_begin(profile, SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_THREAD));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t loop = nearest[scan.columns[SAMPLE_STACK][i]];
            uint32_t thread = scan.columns[SAMPLE_THREAD][i], last = last_threads[loop];
            is_shared[loop] |= loop && last && threads[last].tid != threads[thread].tid &&
                               threads[last].process == threads[thread].process;
            last_threads[loop] = thread;
        }
    }
    return NULL;
}

struct error *parallel_time_find(const struct survey *survey, const struct profile *profile,
                                 uint64_t **times_ns) {
    const struct result *result = profile->result;
    const struct result_stack *stacks = result->stacks.items;
    AUTO_FREE uint32_t *nearest = memory_allocate(result->stacks.count, sizeof *nearest);
    for (size_t id = 1; id < result->stacks.count; id++) {
        uint32_t loop = innermost_loop(&survey->source, stacks[id].location);
        nearest[id] = loop ? loop : nearest[stacks[id].parent];
    }
    AUTO_FREE bool *is_shared = memory_allocate(survey->source.loops.count, sizeof *is_shared);
    TRY(find_shared_loops(profile, nearest, survey->source.loops.count, is_shared));
    AUTO_FREE bool *is_runtime = memory_allocate(result->modules.count, sizeof *is_runtime);
    for (size_t id = 1; id < result->modules.count; id++)
        is_runtime[id] = own_code_is_openmp(result->modules.items[id].name);
    AUTO_FREE bool *is_marked = memory_allocate(result->stacks.count, sizeof *is_marked);
    for (size_t id = 1; id < result->stacks.count; id++)
        is_marked[id] = is_shared[nearest[id]] ||
                        is_runtime[result->locations.items[stacks[id].location].module];
    *times_ns = sum_below(survey, profile, is_marked);
    return NULL;
}

uint64_t *parallel_time_within(const struct survey *survey, const struct profile *profile,
                               uint32_t loop) {
    const struct result *result = profile->result;
    AUTO_FREE bool *is_marked = memory_allocate(result->stacks.count, sizeof *is_marked);
    for (size_t id = 1; id < result->stacks.count; id++) {
        uint32_t around = innermost_loop(&survey->source, result->stacks.items[id].location);
        while (around > loop)
            around = survey->source.loops.items[around].parent;
        is_marked[id] = around == loop;
    }
    return sum_below(survey, profile, is_marked);
}
