/* On three ranks, one of each thing that an OTF2 archive has a record for, in communicators whose
 * ranks are not the world's. Usage: mpi_archive [ROUNDS] */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    int world, data[4] = {0};
    MPI_Comm reversed, side, bridge;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world, &reversed);
    if (world == 0)
        MPI_Send(data, 3, MPI_INT, 0, 7, reversed);
    else if (world == 2)
        MPI_Recv(data, 4, MPI_INT, MPI_ANY_SOURCE, 7, reversed, MPI_STATUS_IGNORE);
    MPI_Bcast(data, 2, MPI_INT, 0, reversed);
    MPI_Iallreduce(data, data + 1, 1, MPI_INT, MPI_SUM, reversed, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(data, 1, MPI_INT, 0, 99, reversed, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm_split(MPI_COMM_WORLD, world != 0, world, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, world == 0, 1, &bridge);
    if (world == 0)
        MPI_Send(data, 1, MPI_INT, 1, 8, bridge);
    else if (world == 2)
        MPI_Recv(data, 1, MPI_INT, 0, 8, bridge, MPI_STATUS_IGNORE);
    for (long i = 0; i < rounds; i++)
        MPI_Sendrecv(data, 1, MPI_INT, 0, 0, data + 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
    MPI_Finalize();
}
