#include "analysis/mpi_ranks.h"

#include "analysis/pauses.h"

static void measure_lives(struct mpi_ranks *ranks, const struct profile *profile,
                          const struct mpi_roster *roster) {
    const struct result *result = profile->result;
    const struct selection *selection = profile->selection;
    AUTO_FREE uint64_t *begins_ns = memory_allocate(ranks->ranks.count, sizeof(uint64_t));
    AUTO_FREE uint64_t *ends_ns = memory_allocate(ranks->ranks.count, sizeof(uint64_t));
    for (uint32_t id = 1; id < result->threads.count; id++) {
        const struct result_thread *thread = &result->threads.items[id];
        if (!roster->places[id] || !thread->tid)
            continue;
        uint32_t place = roster->places[id] - 1;
        struct mpi_rank *rank = &ranks->ranks.items[place];
        begins_ns[place] =
            ends_ns[place] ? MIN(begins_ns[place], thread->begin_ns) : thread->begin_ns;
        ends_ns[place] = MAX(ends_ns[place], thread->end_ns);
        rank->host = result->parts.items[result->processes.items[thread->process].part].host;
    }
    for (size_t i = 0; i < ranks->ranks.count; i++) {
        uint64_t from_ns = MAX(begins_ns[i], selection->from_ns);
        uint64_t to_ns = selection->to_ns ? MIN(ends_ns[i], selection->to_ns) : ends_ns[i];
        if (from_ns < to_ns)
            ranks->ranks.items[i].elapsed_ns = pauses_recorded_ns(result, from_ns, to_ns);
    }
}

static void sum_ranks(struct mpi_ranks *ranks) {
    struct mpi_rank *sum = &ranks->sum;
    VECTOR_FOR_EACH (rank, &ranks->ranks) {
        rank->outside_ns = rank->elapsed_ns - MIN(rank->calls.time_ns, rank->elapsed_ns);
        sum->elapsed_ns += rank->elapsed_ns;
        sum->outside_ns += rank->outside_ns;
        mpi_amount_add(&sum->calls, rank->calls);
        for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
            sum->kind_ns[kind] += rank->kind_ns[kind];
        bool is_first = rank == ranks->ranks.items;
        mpi_spread_consider(&ranks->inside, is_first, rank->number, rank->calls.time_ns);
        mpi_spread_consider(&ranks->outside, is_first, rank->number, rank->outside_ns);
    }
    ranks->inside.mean_ns = sum->calls.time_ns / MAX(ranks->ranks.count, 1);
    ranks->outside.mean_ns = sum->outside_ns / MAX(ranks->ranks.count, 1);
}

struct error *mpi_ranks_init(struct mpi_ranks *ranks, const struct profile *profile) {
    const struct result *result = profile->result;
    *ranks = (struct mpi_ranks){0};
    CLEANUP(mpi_roster_deinit) struct mpi_roster roster = mpi_roster_of(profile);
    VECTOR_FOR_EACH (number, &roster.numbers)
        vector_push(&ranks->ranks, (struct mpi_rank){*number, ""});
    measure_lives(ranks, profile, &roster);
    AUTO_FREE uint8_t *kinds = memory_allocate(result->objects.count, 1);
    for (size_t id = 0; id < result->objects.count; id++)
        kinds[id] = (uint8_t)mpi_kind_of(&result->objects.items[id]);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_MPI_CALLS,
                                         MPI_AMOUNT_COLUMNS | SCAN_COLUMN(SAMPLE_OBJECT));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t place = roster.places[scan.columns[SAMPLE_THREAD][i]];
            if (!place)
                continue;
            struct mpi_rank *rank = &ranks->ranks.items[place - 1];
            struct mpi_amount amount = mpi_amount_read(&scan, i);
            mpi_amount_add(&rank->calls, amount);
            rank->kind_ns[kinds[scan.columns[SAMPLE_OBJECT][i]]] += amount.time_ns;
        }
    }
    sum_ranks(ranks);
    return NULL;
}

void mpi_ranks_deinit(struct mpi_ranks *ranks) {
    vector_deinit(&ranks->ranks);
}
