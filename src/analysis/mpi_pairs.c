#include "analysis/mpi_pairs.h"

#include "base/map.h"

static int compare_pairs(const void *left, const void *right) {
    const struct mpi_pair *first = left, *second = right;
    return COMPARE(map_pair(first->sender, first->receiver),
                   map_pair(second->sender, second->receiver));
}

static void add_messages(struct mpi_pairs *pairs, struct map *ids, struct mpi_pair more) {
    uint32_t index = map_number(ids, map_pair(more.sender, more.receiver)) - 1;
    if (index == pairs->pairs.count)
        vector_push(&pairs->pairs, (struct mpi_pair){more.sender, more.receiver});
    mpi_amount_add(&pairs->pairs.items[index].messages, more.messages);
    mpi_amount_add(&pairs->sum, more.messages);
    pairs->rank_limit = MAX(pairs->rank_limit, MAX(more.sender, more.receiver) + 1);
}

struct error *mpi_pairs_init(struct mpi_pairs *pairs, const struct profile *profile) {
    const struct result *result = profile->result;
    *pairs = (struct mpi_pairs){.rank_limit = (uint32_t)result_number(result, FACT_JOB_SIZE)};
    CLEANUP(map_deinit) struct map ids = {0};
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_MPI_MESSAGES,
                                         MPI_AMOUNT_COLUMNS | SCAN_COLUMN(SAMPLE_PEER));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t sender = mpi_thread_rank(result, scan.columns[SAMPLE_THREAD][i]);
            uint32_t peer = scan.columns[SAMPLE_PEER][i];
            if (sender != MPI_NO_RANK && peer)
                add_messages(pairs, &ids,
                             (struct mpi_pair){sender, peer - 1, mpi_amount_read(&scan, i)});
        }
    }
    vector_sort(&pairs->pairs, compare_pairs);
    return NULL;
}

void mpi_pairs_deinit(struct mpi_pairs *pairs) {
    vector_deinit(&pairs->pairs);
}
