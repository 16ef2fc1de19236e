/* MPI's totals by rank. */
#pragma once

#include "analysis/mpi_totals.h"

/* Where several threads of a rank call MPI at once, its time in MPI may exceed its elapsed time. */
struct mpi_rank {
    uint32_t number;
    const char *host;
    uint64_t elapsed_ns, outside_ns;
    struct mpi_amount calls;
    uint64_t kind_ns[MPI_KIND_COUNT]; /* they add up to the calls' time */
};

/* The selected ranks whose calls were counted. */
struct mpi_ranks {
    VECTOR(struct mpi_rank) ranks; /* by number */
    struct mpi_rank sum;
    struct mpi_spread inside, outside;
};

MUST_USE struct error *mpi_ranks_init(struct mpi_ranks *ranks, const struct profile *profile);
void mpi_ranks_deinit(struct mpi_ranks *ranks);
