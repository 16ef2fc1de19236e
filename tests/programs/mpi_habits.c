/* What ranks do besides talking. Usage: mpi_habits pause|poll|sites|killed|errors */
#include "sonde.h"
#include "truth.h"
#include <errno.h>
#include <mpi.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank;

static void talk_to_self(int count, int bytes) {
    static char out[64], in[64];
    for (int i = 0; i < count; i++)
        MPI_Sendrecv(out, bytes, MPI_CHAR, rank, 0, in, bytes, MPI_CHAR, rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void pause_twice(void) {
    talk_to_self(3, 1);
    MPI_Pcontrol(0);
    talk_to_self(100, 2);
    MPI_Pcontrol(1);
    talk_to_self(4, 1);
    sonde_pause();
    talk_to_self(100, 2);
    sonde_resume();
    talk_to_self(5, 1);
}

static void poll_in_vain(void) {
    for (int i = 0, found = 0; i < 200000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* Each depth is another call site, and there are more of them than a thread's table has rows. */
OUTLINE static void descend(int depth) {
    talk_to_self(1, 8);
    if (depth)
        descend(depth - 1);
    __asm__ volatile("");
}

static void use_many_sites(void) {
    for (int round = 0; round < 3; round++)
        descend(999);
}

static jmp_buf recovery;

static void jump_back(MPI_Comm *communicator, int *code, ...) {
    (void)communicator, (void)code;
    longjmp(recovery, 1);
}

/* The calls of the child, and those that fail, are no messages. */
static int survive_errors(void) {
    MPI_Errhandler handler;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Send(&rank, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD) == MPI_SUCCESS)
        return 1;
    MPI_Comm_create_errhandler(jump_back, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    if (!setjmp(recovery))
        MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (!fork())
        _exit(MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    wait(NULL);
    errno = EDOM;
    MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    int is_changed = errno != EDOM;
    talk_to_self(7, 1);
    return is_changed;
}

int main(int argc, char **argv) {
    const char *habit = argc > 1 ? argv[1] : "";
    int status = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(habit, "pause") == 0) {
        pause_twice();
    } else if (strcmp(habit, "poll") == 0) {
        poll_in_vain();
    } else if (strcmp(habit, "sites") == 0) {
        use_many_sites();
    } else if (strcmp(habit, "killed") == 0) {
        talk_to_self(12345, 2);
        (void)raise(SIGKILL);
    } else {
        status = survive_errors();
    }
    MPI_Finalize();
    return status;
}
