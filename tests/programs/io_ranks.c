/* Each rank writes its own part of one file through MPI-IO, and appends to another with stdio. */
#include <mpi.h>
#include <stdio.h>

int main(int count, char **arguments) {
    static char bytes[100000];
    int rank;
    MPI_File file;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "parts", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, rank * (MPI_Offset)sizeof bytes, bytes, 1000 * (rank + 1), MPI_BYTE,
                      MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    fprintf(fopen("log", "a"), "%*d", 10 * (rank + 1), rank);
    return MPI_Finalize();
}
