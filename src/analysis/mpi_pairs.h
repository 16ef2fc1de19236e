/* MPI's totals by pair of ranks. */
#pragma once

#include "analysis/mpi_totals.h"

struct mpi_pair {
    uint32_t sender, receiver;
    struct mpi_amount messages; /* the time is that of the sender's calls */
};

/* The point-to-point messages that the selected ranks sent. */
struct mpi_pairs {
    VECTOR(struct mpi_pair) pairs; /* by sender, then receiver; each has some messages */
    struct mpi_amount sum;
    uint32_t rank_limit; /* the size of the job: above every sender and receiver */
};

MUST_USE struct error *mpi_pairs_init(struct mpi_pairs *pairs, const struct profile *profile);
void mpi_pairs_deinit(struct mpi_pairs *pairs);
