/* Every kind of MPI call, on four ranks. Each rank writes what it did to the file truth.RANK:
 * `call FUNCTION BYTES` and `message RECEIVER BYTES`. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RANKS = 4,
    ROOM = 4096,
    MANY = 40,
    THREADS = 3,
    THREAD_ROUNDS = 10
};

/* The checker knows no tests, matched receives or persistent requests. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

static FILE *notes;
static int me, left, right;
static int out[ROOM], in[ROOM];
static const int counts[RANKS] = {1, 2, 3, 4}, offsets[RANKS] = {0, 10, 20, 30};

static void expect(int holds) {
    if (!holds)
        MPI_Abort(MPI_COMM_WORLD, 3);
}

#define CALL(function, bytes, ...)                                                                 \
    (expect(function(__VA_ARGS__) == MPI_SUCCESS),                                                 \
     (void)fprintf(notes, "call %s %d\n", #function, (int)(bytes)))
#define SEND(function, receiver, bytes, ...)                                                       \
    (CALL(function, bytes, __VA_ARGS__), sent(receiver, bytes))
#define WORLD MPI_COMM_WORLD

static void sent(int receiver, int bytes) {
    (void)fprintf(notes, "message %d %d\n", receiver, bytes);
}

static void exchange(MPI_Comm communicator, int to, int world_receiver) {
    CALL(MPI_Sendrecv, 24, out, 3, MPI_INT, to, 1, in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
         communicator, MPI_STATUS_IGNORE);
    sent(world_receiver, 12);
}

static void send_in_every_mode(void) {
    static char attached[ROOM];
    MPI_Request requests[MANY];
    MPI_Datatype strided;
    MPI_Type_vector(5, 2, 7, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Buffer_attach(attached, sizeof attached);
    for (int i = 0; i < 4; i++)
        CALL(MPI_Irecv, 0, in + 100L * i, 100, MPI_INT, MPI_ANY_SOURCE, i, WORLD, &requests[i]);
    CALL(MPI_Barrier, 0, WORLD);
    SEND(MPI_Rsend, right, 4, out, 1, MPI_INT, right, 0, WORLD);
    SEND(MPI_Bsend, right, 8, out, 2, MPI_INT, right, 1, WORLD);
    SEND(MPI_Ssend, right, 80, out, 2, strided, right, 2, WORLD);
    SEND(MPI_Issend, right, 40, out, 1, strided, right, 3, WORLD, &requests[4]);
    MPI_Type_free(&strided);
    CALL(MPI_Send, 0, out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    CALL(MPI_Recv, 0, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    CALL(MPI_Irecv, 0, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[5]);
    CALL(MPI_Waitall, 132, 6, requests, MPI_STATUSES_IGNORE);
    CALL(MPI_Sendrecv_replace, 40, in, 5, MPI_INT, left, 4, right, 4, WORLD, MPI_STATUS_IGNORE);
    sent(left, 20);

    /* Sends that are done at once share a handle. */
    for (int i = 0; i < MANY; i += 2) {
        CALL(MPI_Irecv, 0, in + i, 2, MPI_INT, left, 5, WORLD, &requests[i]);
        SEND(MPI_Isend, right, 4, out, 1, MPI_INT, right, 5, WORLD, &requests[i + 1]);
    }
    CALL(MPI_Waitall, 2 * MANY, MANY, requests, MPI_STATUSES_IGNORE);
}

static MPI_Request *post(MPI_Request requests[2]) {
    requests[0] = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, 0, in, ROOM, MPI_INT, left, MPI_ANY_TAG, WORLD, &requests[1]);
    SEND(MPI_Send, right, 8, out, 2, MPI_INT, right, 6, WORLD);
    return requests;
}

static void complete_in_every_way(void) {
    MPI_Request requests[2];
    MPI_Status status;
    int index = 0, count = 0, done = 0, indexes[2];
    CALL(MPI_Wait, 8, post(requests) + 1, &status);
    expect(status.MPI_SOURCE == left && status.MPI_TAG == 6);
    CALL(MPI_Waitany, 8, 2, post(requests), &index, MPI_STATUS_IGNORE);
    CALL(MPI_Waitsome, 8, 2, post(requests), &count, indexes, MPI_STATUSES_IGNORE);
    for (post(requests), done = 0; !done;)
        CALL(MPI_Test, 8 * done, requests + 1, &done, MPI_STATUS_IGNORE);
    for (post(requests), done = 0; !done;)
        CALL(MPI_Testall, 8 * done, 2, requests, &done, MPI_STATUSES_IGNORE);
    for (post(requests), done = 0; !done;)
        CALL(MPI_Testany, 8 * done, 2, requests, &index, &done, MPI_STATUS_IGNORE);
    for (post(requests), done = 0; !done;)
        CALL(MPI_Testsome, 8 * done, 2, requests, &done, indexes, MPI_STATUSES_IGNORE);

    CALL(MPI_Irecv, 0, in, 1, MPI_INT, left, 999, WORLD, requests);
    CALL(MPI_Cancel, 0, requests);
    CALL(MPI_Wait, 0, requests, MPI_STATUS_IGNORE);

    CALL(MPI_Recv_init, 0, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &requests[0]);
    CALL(MPI_Send_init, 0, out, 7, MPI_INT, right, 7, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        SEND(MPI_Startall, right, 28, 2, requests);
        CALL(MPI_Waitall, 28, 2, requests, MPI_STATUSES_IGNORE);
        CALL(MPI_Waitall, 0, 2, requests, MPI_STATUSES_IGNORE);
    }
    CALL(MPI_Request_free, 0, &requests[0]);
    CALL(MPI_Request_free, 0, &requests[1]);
}

static void probe_in_every_way(void) {
    MPI_Request sends[3], request;
    MPI_Message message;
    for (int i = 0; i < 3; i++)
        SEND(MPI_Isend, right, 12, out, 3, MPI_INT, right, 8, WORLD, &sends[i]);
    CALL(MPI_Probe, 0, MPI_ANY_SOURCE, 8, WORLD, MPI_STATUS_IGNORE);
    CALL(MPI_Recv, 12, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, MPI_STATUS_IGNORE);
    CALL(MPI_Mprobe, 0, MPI_ANY_SOURCE, 8, WORLD, &message, MPI_STATUS_IGNORE);
    CALL(MPI_Mrecv, 12, in, ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        CALL(MPI_Improbe, 0, left, 8, WORLD, &found, &message, MPI_STATUS_IGNORE);
    CALL(MPI_Imrecv, 0, in, ROOM, MPI_INT, &message, &request);
    CALL(MPI_Wait, 12, &request, MPI_STATUS_IGNORE);
    CALL(MPI_Waitall, 0, 3, sends, MPI_STATUSES_IGNORE);
}

/* Whatever MPI ignores is invalid here, and would abort the job if it were looked at. */
static void use_collectives(void) {
    const MPI_Datatype none = MPI_DATATYPE_NULL,
                       types[RANKS] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    const int ones[RANKS] = {1, 1, 1, 1}, places[RANKS] = {0, 8, 16, 24};
    int root = me == 2;
    MPI_Request request;
    CALL(MPI_Bcast, root * 20, in, 5, MPI_INT, 2, WORLD);
    CALL(MPI_Gather, 8, root ? MPI_IN_PLACE : out, root ? 77 : 2, root ? none : MPI_INT, in, 2,
         root ? MPI_INT : none, 2, WORLD);
    CALL(MPI_Gatherv, 4 * counts[me], root ? MPI_IN_PLACE : out, counts[me], root ? none : MPI_INT,
         in, root ? counts : NULL, root ? offsets : NULL, root ? MPI_INT : none, 2, WORLD);
    CALL(MPI_Scatter, root * 32, out, 2, root ? MPI_INT : none, in, 2, MPI_INT, 2, WORLD);
    CALL(MPI_Scatterv, root * 40, out, root ? counts : NULL, offsets, root ? MPI_INT : none, in,
         counts[me], MPI_INT, 2, WORLD);
    CALL(MPI_Allgather, 12, MPI_IN_PLACE, 77, none, in, 3, MPI_INT, WORLD);
    CALL(MPI_Allgatherv, 4 * counts[me], MPI_IN_PLACE, 77, none, in, counts, offsets, MPI_INT,
         WORLD);
    CALL(MPI_Alltoall, 32, MPI_IN_PLACE, 77, none, in, 2, MPI_INT, WORLD);
    CALL(MPI_Alltoallv, 16, MPI_IN_PLACE, NULL, NULL, none, in, ones, offsets, MPI_INT, WORLD);
    CALL(MPI_Alltoallw, 16, out, ones, places, types, in, ones, places, types, WORLD);
    CALL(MPI_Reduce, 24, out, in, 6, MPI_INT, MPI_SUM, 2, WORLD);
    CALL(MPI_Reduce_scatter, 40, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    CALL(MPI_Reduce_scatter_block, 32, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    CALL(MPI_Exscan, 4, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    CALL(MPI_Iallreduce, 28, MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, WORLD, &request);
    CALL(MPI_Wait, 0, &request, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
    const MPI_Count large_counts[RANKS] = {1, 2, 3, 4};
    const MPI_Aint large_offsets[RANKS] = {0, 10, 20, 30};
    CALL(MPI_Scatterv_c, root * 40, out, large_counts, large_offsets, MPI_INT, in, counts[me],
         MPI_INT, 2, WORLD);
    CALL(MPI_Bcast_init, 0, in, 5, MPI_INT, 2, WORLD, MPI_INFO_NULL, &request);
    CALL(MPI_Start, root * 20, &request);
    CALL(MPI_Wait, 0, &request, MPI_STATUS_IGNORE);
    CALL(MPI_Request_free, 0, &request);
#endif
}

static void use_communicators(void) {
    static const int order[RANKS] = {2, 0, 3, 1}, place[RANKS] = {1, 3, 0, 2};
    MPI_Comm mixed, copy, half, across, merged, line;
    MPI_Request request;
    CALL(MPI_Comm_split, 0, WORLD, 0, place[me], &mixed);
    int next = (place[me] + 1) % RANKS;
    exchange(mixed, next, order[next]);
    CALL(MPI_Comm_idup, 0, mixed, &copy, &request);
    CALL(MPI_Wait, 0, &request, MPI_STATUS_IGNORE);
    CALL(MPI_Irecv, 0, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 0, copy, &request);
    SEND(MPI_Send, order[next], 4, out, 1, MPI_INT, next, 0, copy);
    CALL(MPI_Comm_free, 0, &copy);
    CALL(MPI_Wait, 4, &request, MPI_STATUS_IGNORE);
    CALL(MPI_Comm_free, 0, &mixed);

    CALL(MPI_Comm_split, 0, WORLD, me % 2, me, &half);
    CALL(MPI_Intercomm_create, 0, half, 0, WORLD, 1 - me % 2, 9, &across);
    exchange(across, me / 2, me ^ 1);
    int root = me % 2 ? 1 : me == 2 ? MPI_ROOT : MPI_PROC_NULL;
    CALL(MPI_Bcast, me == 2 ? 8 : 0, in, 2, MPI_INT, root, across);
    CALL(MPI_Intercomm_merge, 0, across, me % 2, &merged);
    exchange(merged, (me % 2 * 2 + me / 2) ^ 1, me ^ 2);

    CALL(MPI_Cart_create, 0, WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    CALL(MPI_Neighbor_alltoall, me % 3 ? 16 : 8, out, 2, MPI_INT, in, 2, MPI_INT, line);
    CALL(MPI_Neighbor_allgather, 8, out, 2, MPI_INT, in, 2, MPI_INT, line);
}

static void use_windows_and_files(void) {
    MPI_Win window;
    int *base = NULL;
    CALL(MPI_Win_allocate, 0, 400, 4, MPI_INFO_NULL, WORLD, &base, &window);
    CALL(MPI_Win_fence, 0, 0, window);
    CALL(MPI_Put, 12, out, 3, MPI_INT, right, 0, 3, MPI_INT, window);
    CALL(MPI_Get, 16, in, 4, MPI_INT, left, 10, 4, MPI_INT, window);
    CALL(MPI_Accumulate, 8, out, 2, MPI_INT, right, 20, 2, MPI_INT, MPI_SUM, window);
    CALL(MPI_Get_accumulate, 4, NULL, 77, MPI_DATATYPE_NULL, in + 9, 1, MPI_INT, left, 30, 1,
         MPI_INT, MPI_NO_OP, window);
    CALL(MPI_Win_fence, 0, 0, window);
    CALL(MPI_Win_free, 0, &window);

    MPI_File file;
    CALL(MPI_File_open, 0, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(MPI_File_set_view, 0, file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    CALL(MPI_File_write_at_all, 40, file, 10L * me, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    CALL(MPI_File_sync, 0, file);
    CALL(MPI_Barrier, 0, WORLD);
    CALL(MPI_File_read_at, 20, file, 35, in, 100, MPI_INT, MPI_STATUS_IGNORE);
    CALL(MPI_File_close, 0, &file);
}

static void *talk(void *argument) {
    int tag = *(const int *)argument, buffer[64];
    for (int i = 0; i < THREAD_ROUNDS; i++) {
        MPI_Request requests[2];
        CALL(MPI_Irecv, 0, buffer, 64, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[0]);
        SEND(MPI_Isend, right, 4 * tag, out, tag, MPI_INT, right, tag, WORLD, &requests[1]);
        CALL(MPI_Waitall, 4 * tag, 2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void use_threads(void) {
    static int tags[THREADS] = {21, 22, 23};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        expect(pthread_create(&threads[i], NULL, talk, &tags[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    int level = 0;
    char name[32];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &me);
    left = (me + RANKS - 1) % RANKS;
    right = (me + 1) % RANKS;
    (void)snprintf(name, sizeof name, "truth.%d", me);
    expect(level == MPI_THREAD_MULTIPLE && (notes = fopen(name, "w")));
    (void)fputs("call MPI_Init_thread 0\ncall MPI_Finalize 0\n", notes);
    send_in_every_mode();
    complete_in_every_way();
    probe_in_every_way();
    use_collectives();
    use_communicators();
    use_windows_and_files();
    use_threads();
    MPI_Finalize();
    return fclose(notes);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
