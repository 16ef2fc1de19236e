#include "analysis/mpi_totals.h"

#include "base/map.h"
#include "base/order.h"

#include <string.h>

const char *const mpi_kind_names[MPI_KIND_COUNT] = {MPI_KIND_POINT_TO_POINT, MPI_KIND_COLLECTIVE,
                                                    MPI_KIND_ONE_SIDED, MPI_KIND_FILE,
                                                    MPI_KIND_SETUP};

bool mpi_totals_exist(const struct result *result) {
    return sample_block_has_series(result, SERIES_MPI_CALLS);
}

uint32_t mpi_thread_rank(const struct result *result, uint32_t thread) {
    uint32_t row = result->processes.items[result->threads.items[thread].process].rank;
    return row ? result->ranks.items[row].number : MPI_NO_RANK;
}

enum mpi_kind mpi_kind_of(const struct result_object *function) {
    enum mpi_kind kind = 0;
    while (kind < MPI_IS_SETUP && strcmp(function->kind, mpi_kind_names[kind]) != 0)
        kind++;
    return kind;
}

bool mpi_call_passes(const struct profile *profile, const struct trace_call *call) {
    const bool *threads = profile->passes[SAMPLE_THREAD], *objects = profile->passes[SAMPLE_OBJECT];
    const bool *stacks =
        profile->wait_passes ? profile->wait_passes : profile->passes[SAMPLE_STACK];
    return (!threads || threads[call->thread]) && (!stacks || stacks[call->stack]) &&
           (!objects || objects[call->function]);
}

bool mpi_call_is_selected(const struct profile *profile, const struct trace_call *call) {
    const struct selection *selection = profile->selection;
    return call->begin_ns >= selection->from_ns &&
           (!selection->to_ns || call->begin_ns < selection->to_ns) &&
           mpi_call_passes(profile, call);
}

struct mpi_amount mpi_amount_read(const struct scan *scan, size_t index) {
    const uint32_t *const *columns = scan->columns;
    return (struct mpi_amount){
        columns[SAMPLE_COUNT][index], columns[SAMPLE_WEIGHT][index],
        map_pair(columns[SAMPLE_VALUE_HIGH][index], columns[SAMPLE_VALUE][index])};
}

void mpi_roster_deinit(struct mpi_roster *roster) {
    vector_deinit(&roster->numbers);
    free(roster->places);
}

struct mpi_roster mpi_roster_of(const struct profile *profile) {
    const struct result *result = profile->result;
    const bool *passes = profile->passes[SAMPLE_THREAD];
    struct mpi_roster roster = {.places = memory_allocate(result->threads.count, sizeof(uint32_t))};
    CLEANUP(map_deinit) struct map places = {0};
    for (uint32_t thread = 1; thread < result->threads.count; thread++) {
        uint32_t process = result->threads.items[thread].process;
        const struct result_rank *rank =
            &result->ranks.items[result->processes.items[process].rank];
        if (rank->process && (!passes || passes[thread]) &&
            map_intern(&places, rank->number, thread) == thread)
            vector_push(&roster.numbers, rank->number);
    }
    vector_sort(&roster.numbers, order_u32);
    for (uint32_t i = 0; i < roster.numbers.count; i++)
        map_set(&places, roster.numbers.items[i], i + 1);
    for (uint32_t thread = 1; thread < result->threads.count; thread++)
        roster.places[thread] = map_get(&places, mpi_thread_rank(result, thread));
    return roster;
}

void mpi_spread_consider(struct mpi_spread *spread, bool is_first, uint32_t rank,
                         uint64_t time_ns) {
    if (is_first || time_ns < spread->least_ns) {
        spread->least_ns = time_ns;
        spread->least_rank = rank;
    }
    if (is_first || time_ns > spread->most_ns) {
        spread->most_ns = time_ns;
        spread->most_rank = rank;
    }
}
