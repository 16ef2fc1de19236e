/* An MPI job whose last rank has ten times the work of the others. */
#include "truth.h"

#include <mpi.h>

int main(int count, char **arguments) {
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 0; step < 5; step++) {
        SPIN_FOR(rank == size - 1 ? 0.2 : 0.02);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
