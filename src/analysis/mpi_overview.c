#include "analysis/mpi_overview.h"

#include <string.h>

static bool is_mpi_library(const struct result_module *module) {
    static const char *const prefixes[] = {"libmpi.so", "libmpich.so", "libmpi_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(module->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static struct error *weigh_libraries(struct mpi_overview *mpi, struct profile *profile) {
    const struct result *result = profile->result;
    AUTO_FREE bool *of_mpi = memory_allocate(result->modules.count, sizeof(bool));
    bool has_any = false;
    for (size_t id = 1; id < result->modules.count; id++) {
        of_mpi[id] = is_mpi_library(&result->modules.items[id]);
        has_any |= of_mpi[id];
    }
    if (!has_any)
        return NULL;
    TRY(profile_weigh(profile));
    AUTO_FREE bool *within = memory_allocate(result->stacks.count, sizeof(bool));
    for (size_t id = 1; id < result->stacks.count; id++) {
        const struct result_stack *stack = &result->stacks.items[id];
        within[id] =
            within[stack->parent] || of_mpi[result->locations.items[stack->location].module];
        mpi->sampled_ns += within[id] ? profile->stack_ns[id] : 0;
    }
    return NULL;
}

struct error *mpi_overview_init(struct mpi_overview *mpi, struct profile *profile) {
    const struct result *result = profile->result;
    *mpi = (struct mpi_overview){mpi_totals_exist(result), mpi_waits_apply(result)};
    if (mpi_pending_applies(result))
        TRY(mpi_pending_init(&mpi->pending, profile, false));
    if (!mpi->has_totals)
        return weigh_libraries(mpi, profile);
    TRY(mpi_ranks_init(&mpi->ranks, profile));
    TRY(mpi_functions_init(&mpi->functions, profile, &(struct key_list){0}));
    TRY(mpi_pairs_init(&mpi->pairs, profile));
    mpi->has_waits =
        mpi->has_trace && result_number(result, FACT_TRACE_EVENTS) <= MPI_OVERVIEW_EVENT_LIMIT;
    return mpi->has_waits ? mpi_waits_init(&mpi->waits, profile) : NULL;
}

void mpi_overview_deinit(struct mpi_overview *mpi) {
    mpi_ranks_deinit(&mpi->ranks);
    mpi_functions_deinit(&mpi->functions);
    mpi_pairs_deinit(&mpi->pairs);
    mpi_waits_deinit(&mpi->waits);
    mpi_pending_deinit(&mpi->pending);
}
