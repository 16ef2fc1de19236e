/* Each rank works longer than the one before, and rank 1 has a function of its own. */
#include "truth.h"
#include <mpi.h>

__attribute__((noinline)) static void everywhere(int rank) {
    SPIN_FOR(0.04 * (rank + 1));
}

__attribute__((noinline)) static void in_rank_one(void) {
    SPIN_FOR(0.03);
}

int main(int argc, char **argv) {
    int rank;
    double spent = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    TIMED(spent, everywhere(rank));
    if (rank == 1)
        in_rank_one();
    char key[32];
    snprintf(key, sizeof key, "everywhere.%d", rank);
    truth(key, spent);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
