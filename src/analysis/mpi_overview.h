/* What the summary says of MPI. */
#pragma once

#include "analysis/mpi_functions.h"
#include "analysis/mpi_pairs.h"
#include "analysis/mpi_pending.h"
#include "analysis/mpi_ranks.h"
#include "analysis/mpi_waits.h"

/* Finding the waits in a longer trace would hold up the summary for more than a moment. */
#define MPI_OVERVIEW_EVENT_LIMIT 3000000

struct mpi_overview {
    bool has_totals, has_trace, has_waits;
    uint64_t sampled_ns; /* without totals: the CPU time within an MPI library and its callees */
    struct mpi_ranks ranks;
    struct mpi_functions functions;
    struct mpi_pairs pairs;
    struct mpi_waits waits;
    struct mpi_pending pending; /* calls only */
};

/* Release the overview even if this fails. */
MUST_USE struct error *mpi_overview_init(struct mpi_overview *mpi, struct profile *profile);
void mpi_overview_deinit(struct mpi_overview *mpi);

/* The elapsed time that sharing the work outside MPI evenly could save. */
static inline uint64_t mpi_overview_imbalance_ns(const struct mpi_overview *mpi) {
    return mpi->ranks.outside.most_ns - mpi->ranks.outside.mean_ns;
}

static inline uint64_t mpi_overview_mean_elapsed_ns(const struct mpi_overview *mpi) {
    return mpi->ranks.sum.elapsed_ns / MAX(mpi->ranks.ranks.count, 1);
}
