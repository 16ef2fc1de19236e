/* The program behind the fuzzers' seeds: a little of everything, in a small file. -DWITH_THREADS
 * needs -fopenmp, and -DWITH_MPI two ranks. */
#include <stdlib.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static float values[256];

static inline float damp(float value) {
    return value * 0.5F + 1;
}

__attribute__((noinline)) static void solve(int rounds) {
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < 256; i++)
            values[i] = damp(values[i]);
}

__attribute__((noinline)) static void descend(int depth) {
    if (depth)
        descend(depth - 1);
    void *volatile block = malloc(100000);
    for (int i = 1; i < 200000; i++)
        values[i % 256] += damp(values[(i - 1) % 256]);
    if (depth && write(STDOUT_FILENO, "\n", 1) == 1)
        solve(50000);
    free(block);
}

#ifdef WITH_THREADS
#include <sonde.h>

static void share_work(void) {
    sonde_mark("start");
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 2; i++) {
        sonde_frame_begin();
        sonde_task_begin("step");
#pragma omp critical
        solve(100000);
        usleep(1000);
        sonde_task_end();
        sonde_frame_end();
    }
}
#endif

int main(void) {
    descend(2);
#ifdef WITH_THREADS
    share_work();
#endif
#ifdef WITH_MPI
    int rank = 0;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int tag = 0; tag < 3; tag++) {
        MPI_Irecv(values, 8, MPI_FLOAT, 1 - rank, tag, MPI_COMM_WORLD, &request);
        solve(20000 * rank);
        MPI_Send(values + 8, 8, MPI_FLOAT, 1 - rank, tag, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Bcast(values, 8, MPI_FLOAT, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return values[0] < 0;
}
