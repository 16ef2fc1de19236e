#include "profile/profile.h"

#include "base/clock.h"
#include "profile/filter.h"
#include "profile/large_array.h"
#include "profile/scan.h"

#include <string.h>

#define PREFETCH_SAMPLES 32

struct error *profile_init(struct profile *profile, const struct result *result,
                           const struct selection *selection) {
    *profile = (struct profile){.result = result, .selection = selection};
    profile->leaf_sites = large_array_allocate(result->sites.count, sizeof(uint32_t));
    for (uint32_t site = 1; site < result->sites.count; site++) {
        uint32_t host = selection->fold_inlined ? result->sites.items[site].host : 0;
        profile->leaf_sites[site] = host ? profile->leaf_sites[host] : site;
    }
    profile->task_paths = memory_allocate(result->tasks.count, sizeof(char *));
    return filter_apply(profile);
}

void profile_deinit(struct profile *profile) {
    for (size_t task = 0; profile->task_paths && task < profile->result->tasks.count; task++)
        free(profile->task_paths[task]);
    free(profile->task_paths);
    free(profile->leaf_sites);
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++)
        free(profile->passes[column]);
    free(profile->instructions);
    free(profile->stack_ns);
    *profile = (struct profile){0};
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
    return memory_copy_string("no samples match the filters");
}
