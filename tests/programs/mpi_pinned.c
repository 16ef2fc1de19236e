/* A rank that shares its one CPU with its parent, the collector. It tells the most CPU time that
 * the parent took during any one step of its own, which other processes do not add to. */
#include "truth.h"

#include <mpi.h>
#include <unistd.h>

#define STEPS 8
#define STEP_S 0.1

int main(int argc, char **argv) {
    int rank, value = 0;
    clockid_t parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (clock_getcpuclockid(getppid(), &parent) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    double longest = 0;
    for (int step = 0; step < STEPS; step++) {
        double before = seconds(parent);
        for (double end = cpu_now() + STEP_S; cpu_now() < end;) {
            SPIN(100000);
            MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
        }
        double taken = seconds(parent) - before;
        longest = taken > longest ? taken : longest;
    }
    char key[32];
    snprintf(key, sizeof key, "share_taken.%d", rank);
    truth(key, longest / STEP_S);
    MPI_Finalize();
    return 0;
}
