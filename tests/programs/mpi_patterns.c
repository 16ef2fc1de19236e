/* Two ranks wait for each other in every pattern, each in a function of its own: rank 1 computes,
 * and rank 0 waits. With the argument `hang` they get stuck instead, until an alarm ends them,
 * and with `crash` rank 1 aborts while rank 0 waits. */
#include "truth.h"

#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS 4
#define WORK_S 0.03

static int rank, data, other;
static double entered; /* when the call that waits, or is waited for, began */

#define PATTERN(name, call)                                                                        \
    OUTLINE void work_before_##name(void) {                                                        \
        SPIN_FOR(WORK_S);                                                                          \
        __asm__ volatile("" : : "r"(#name));                                                       \
    }                                                                                              \
    OUTLINE void name(void) {                                                                      \
        if (rank == 1)                                                                             \
            work_before_##name();                                                                  \
        entered = wall_now();                                                                      \
        call;                                                                                      \
        __asm__ volatile("");                                                                      \
    }

#define MESSAGE &data, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD

PATTERN(late_sender, rank ? MPI_Send(MESSAGE) : MPI_Recv(MESSAGE, MPI_STATUS_IGNORE))
PATTERN(late_receiver, rank ? MPI_Recv(MESSAGE, MPI_STATUS_IGNORE) : MPI_Ssend(MESSAGE))
PATTERN(barrier, MPI_Barrier(MPI_COMM_WORLD))
PATTERN(all_to_all, MPI_Allreduce(&data, &other, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD))
PATTERN(broadcast, MPI_Bcast(&data, 1, MPI_INT, 1, MPI_COMM_WORLD))
PATTERN(reduce, MPI_Reduce(&data, &other, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD))

OUTLINE void work_before_wait_for_two(void) {
    SPIN_FOR(WORK_S / 2);
}

OUTLINE void wait_for_two(void) {
    if (rank == 1) {
        for (int i = 0; i < 2; i++) {
            work_before_wait_for_two();
            entered = wall_now();
            MPI_Send(MESSAGE);
        }
        return;
    }
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&data, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&other, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[1]);
    entered = wall_now();
    MPI_Waitall(2, requests, statuses);
}

static void measure(const char *name, void (*pattern)(void)) {
    double times[2];
    for (int round = 0; round < ROUNDS; round++) {
        pattern();
        MPI_Allgather(&entered, 1, MPI_DOUBLE, times, 1, MPI_DOUBLE, MPI_COMM_WORLD);
        char key[32];
        snprintf(key, sizeof key, "%s.%d", name, round);
        if (rank == 0)
            truth(key, times[1] > times[0] ? times[1] - times[0] : 0);
    }
}

OUTLINE void hang(double start) {
    const int sends = rank == 0;
    MPI_Request request;
    if (sends)
        MPI_Send(&data, 1, MPI_INT, 1, 11, MPI_COMM_WORLD);
    else
        MPI_Irecv(&other, 1, MPI_INT, 0, 12, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    alarm(2 + (unsigned)(wall_now() - start));
    MPI_Recv(&data, 1, MPI_INT, 1 - rank, 20 + rank, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!sends)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The wait is long beside the start, however slow that was. */
static void crash(double start) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        usleep((useconds_t)((1 + wall_now() - start) * 1e6));
        signal(SIGABRT, SIG_DFL);
        raise(SIGABRT);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    double start = wall_now();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1 && strcmp(argv[1], "hang") == 0)
        hang(start);
    if (argc > 1 && strcmp(argv[1], "crash") == 0)
        crash(start);
    measure("late_sender", late_sender);
    measure("late_receiver", late_receiver);
    measure("barrier", barrier);
    measure("all_to_all", all_to_all);
    measure("broadcast", broadcast);
    measure("reduce", reduce);
    measure("wait_for_two", wait_for_two);
    if (argc > 1 && strcmp(argv[1], "pause") == 0) {
        MPI_Pcontrol(rank == 0);
        late_sender();
        MPI_Pcontrol(1);
        late_sender();
    }
    MPI_Finalize();
    return 0;
}
