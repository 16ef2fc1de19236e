/* With -DLIBRARY, an MPI that is like no other. Without, a program that checks what it gets. */
int MPI_Init(int *argc, char ***argv);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long l);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) {
    return argc || argv ? 1 : 41;
}

int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long l) {
    return (int)(a + b + c + d + e + f + g + h + i + j + k + l);
}
#endif

#if !defined LIBRARY || defined PROGRAM
#include "truth.h"

int main(void) {
    SPIN_FOR(0.05);
    return MPI_Init(0, 0) != 41 ||
           MPI_Sendrecv(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048) != 4095;
}
#endif
