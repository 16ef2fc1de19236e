/* An MPI job whose last rank has ten times the work of the others; or with an argument, one that
 * does nothing but communicate. */
#include "truth.h"

#include <mpi.h>

int main(int count, char **arguments) {
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    static char block[1 << 22];
    double end_s = cpu_now() + 0.8;
    for (int goes_on = count > 1; goes_on;) {
        for (int round = 0; round < 4; round++)
            MPI_Allreduce(MPI_IN_PLACE, block, sizeof block, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
        goes_on = cpu_now() < end_s;
        MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    for (int step = 0; count == 1 && step < 5; step++) {
        SPIN_FOR(rank == size - 1 ? 0.2 : 0.02);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
