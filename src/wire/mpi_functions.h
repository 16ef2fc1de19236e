/* Every MPI function that is wrapped. The wrappers, their numbers and their names come from here.
 *
 * A row is F(name, kind, handler, number of arguments, form, detail). The handler is a function of
 * runtime/mpi/handlers.h, which also says what each makes of the detail. */
#pragma once

enum mpi_form {
    FORM_PLAIN = 0,
    FORM_LARGE = 1 << 0,      /* its counts have 64 bits */
    FORM_STARTS = 1 << 1,     /* its last argument gets a request that is under way */
    FORM_PERSISTENT = 1 << 2, /* or one for MPI_Start */
    FORM_POLLS = 1 << 3,      /* it returns at once, with a flag that says if it found anything */
};

/* A function and its twin for large counts. */
#define MPI_SIZED(F, name, kind, handler, arity, form, detail)                                     \
    F(name, kind, handler, arity, form, detail)                                                    \
    F(name##_c, kind, handler, arity, (form) | FORM_LARGE, detail)

#define MPI_TRANSFERS(F, name, started, handler, arity)                                            \
    MPI_SIZED(F, name, POINT_TO_POINT, handler, arity, FORM_PLAIN, 0)                              \
    MPI_SIZED(F, started, POINT_TO_POINT, handler, 7, FORM_STARTS, 0)                              \
    MPI_SIZED(F, name##_init, POINT_TO_POINT, handler, 7, FORM_PERSISTENT, 0)

#define MPI_POINT_TO_POINT_FUNCTIONS(F)                                                            \
    MPI_TRANSFERS(F, Send, Isend, send, 6)                                                         \
    MPI_TRANSFERS(F, Bsend, Ibsend, send, 6)                                                       \
    MPI_TRANSFERS(F, Ssend, Issend, send, 6)                                                       \
    MPI_TRANSFERS(F, Rsend, Irsend, send, 6)                                                       \
    MPI_TRANSFERS(F, Recv, Irecv, receive, 7)                                                      \
    MPI_SIZED(F, Sendrecv, POINT_TO_POINT, exchange, 12, FORM_PLAIN, 6)                            \
    MPI_SIZED(F, Sendrecv_replace, POINT_TO_POINT, exchange, 9, FORM_PLAIN, 1)                     \
    MPI_SIZED(F, Isendrecv, POINT_TO_POINT, exchange, 12, FORM_STARTS, 6)                          \
    MPI_SIZED(F, Isendrecv_replace, POINT_TO_POINT, exchange, 9, FORM_STARTS, 1)                   \
    F(Probe, POINT_TO_POINT, probe, 4, FORM_PLAIN, false)                                          \
    F(Iprobe, POINT_TO_POINT, probe, 5, FORM_POLLS, false)                                         \
    F(Mprobe, POINT_TO_POINT, probe, 5, FORM_PLAIN, true)                                          \
    F(Improbe, POINT_TO_POINT, probe, 6, FORM_POLLS, true)                                         \
    MPI_SIZED(F, Mrecv, POINT_TO_POINT, receive_matched, 5, FORM_PLAIN, 0)                         \
    MPI_SIZED(F, Imrecv, POINT_TO_POINT, receive_matched, 5, FORM_STARTS, 0)                       \
    F(Start, POINT_TO_POINT, start, 1, FORM_PLAIN, AMONG_ONE)                                      \
    F(Startall, POINT_TO_POINT, start, 2, FORM_PLAIN, AMONG_ALL)                                   \
    F(Wait, POINT_TO_POINT, complete, 2, FORM_PLAIN, AMONG_ONE)                                    \
    F(Waitall, POINT_TO_POINT, complete, 3, FORM_PLAIN, AMONG_ALL)                                 \
    F(Waitany, POINT_TO_POINT, complete, 4, FORM_PLAIN, AMONG_ANY)                                 \
    F(Waitsome, POINT_TO_POINT, complete, 5, FORM_PLAIN, AMONG_SOME)                               \
    F(Test, POINT_TO_POINT, complete, 3, FORM_POLLS, AMONG_ONE)                                    \
    F(Testall, POINT_TO_POINT, complete, 4, FORM_POLLS, AMONG_ALL)                                 \
    F(Testany, POINT_TO_POINT, complete, 5, FORM_POLLS, AMONG_ANY)                                 \
    F(Testsome, POINT_TO_POINT, complete, 5, FORM_POLLS, AMONG_SOME)                               \
    F(Request_get_status, POINT_TO_POINT, peek, 3, FORM_POLLS, 0)                                  \
    F(Cancel, POINT_TO_POINT, cancel, 1, FORM_PLAIN, 0)                                            \
    F(Request_free, POINT_TO_POINT, free_request, 1, FORM_PLAIN, 0)                                \
    MPI_SIZED(F, Buffer_detach, POINT_TO_POINT, plain, 2, FORM_PLAIN, 0)

#define MPI_COLLECTIVES(F, name, started, arity, pattern)                                          \
    MPI_SIZED(F, name, COLLECTIVE, collective, arity, FORM_PLAIN, PATTERN_##pattern)               \
    MPI_SIZED(F, started, COLLECTIVE, collective, (arity) + 1, FORM_STARTS, PATTERN_##pattern)     \
    MPI_SIZED(F, name##_init, COLLECTIVE, collective, (arity) + 2, FORM_PERSISTENT,                \
              PATTERN_##pattern)

#define MPI_COLLECTIVE_FUNCTIONS(F)                                                                \
    F(Barrier, COLLECTIVE, collective, 1, FORM_PLAIN, PATTERN_BARRIER)                             \
    F(Ibarrier, COLLECTIVE, collective, 2, FORM_STARTS, PATTERN_BARRIER)                           \
    F(Barrier_init, COLLECTIVE, collective, 3, FORM_PERSISTENT, PATTERN_BARRIER)                   \
    MPI_COLLECTIVES(F, Bcast, Ibcast, 5, BROADCAST)                                                \
    MPI_COLLECTIVES(F, Gather, Igather, 8, GATHER)                                                 \
    MPI_COLLECTIVES(F, Gatherv, Igatherv, 9, GATHER_V)                                             \
    MPI_COLLECTIVES(F, Scatter, Iscatter, 8, SCATTER)                                              \
    MPI_COLLECTIVES(F, Scatterv, Iscatterv, 9, SCATTER_V)                                          \
    MPI_COLLECTIVES(F, Allgather, Iallgather, 7, ALL_GATHER)                                       \
    MPI_COLLECTIVES(F, Allgatherv, Iallgatherv, 8, ALL_GATHER_V)                                   \
    MPI_COLLECTIVES(F, Alltoall, Ialltoall, 7, ALL_TO_ALL)                                         \
    MPI_COLLECTIVES(F, Alltoallv, Ialltoallv, 9, ALL_TO_ALL_V)                                     \
    MPI_COLLECTIVES(F, Alltoallw, Ialltoallw, 9, ALL_TO_ALL_W)                                     \
    MPI_COLLECTIVES(F, Reduce, Ireduce, 7, REDUCE)                                                 \
    MPI_COLLECTIVES(F, Allreduce, Iallreduce, 6, ALL_REDUCE)                                       \
    MPI_COLLECTIVES(F, Reduce_scatter, Ireduce_scatter, 6, REDUCE_SCATTER_V)                       \
    MPI_COLLECTIVES(F, Reduce_scatter_block, Ireduce_scatter_block, 6, REDUCE_SCATTER)             \
    MPI_COLLECTIVES(F, Scan, Iscan, 6, SCAN)                                                       \
    MPI_COLLECTIVES(F, Exscan, Iexscan, 6, SCAN)                                                   \
    MPI_COLLECTIVES(F, Neighbor_allgather, Ineighbor_allgather, 7, NEIGHBOR_GATHER)                \
    MPI_COLLECTIVES(F, Neighbor_allgatherv, Ineighbor_allgatherv, 8, NEIGHBOR_GATHER)              \
    MPI_COLLECTIVES(F, Neighbor_alltoall, Ineighbor_alltoall, 7, NEIGHBOR_ALL)                     \
    MPI_COLLECTIVES(F, Neighbor_alltoallv, Ineighbor_alltoallv, 9, NEIGHBOR_ALL_V)                 \
    MPI_COLLECTIVES(F, Neighbor_alltoallw, Ineighbor_alltoallw, 9, NEIGHBOR_ALL_W)

#define MPI_SETUP_FUNCTIONS(F)                                                                     \
    F(Init, SETUP, initialize, 2, FORM_PLAIN, 0)                                                   \
    F(Init_thread, SETUP, initialize, 4, FORM_PLAIN, 0)                                            \
    F(Finalize, SETUP, finalize, 0, FORM_PLAIN, 0)                                                 \
    F(Abort, SETUP, plain, 2, FORM_PLAIN, 0)                                                       \
    F(Pcontrol, SETUP, control, 6, FORM_PLAIN, 0)                                                  \
    F(Comm_dup, SETUP, duplicate, 2, FORM_PLAIN, 1)                                                \
    F(Comm_dup_with_info, SETUP, duplicate, 3, FORM_PLAIN, 2)                                      \
    F(Comm_idup, SETUP, duplicate, 3, FORM_PLAIN, 1)                                               \
    F(Comm_idup_with_info, SETUP, duplicate, 4, FORM_PLAIN, 2)                                     \
    F(Comm_create, SETUP, derive, 3, FORM_PLAIN, 0)                                                \
    F(Comm_split, SETUP, derive, 4, FORM_PLAIN, 0)                                                 \
    F(Comm_split_type, SETUP, derive, 5, FORM_PLAIN, 0)                                            \
    F(Cart_create, SETUP, derive, 6, FORM_PLAIN, 0)                                                \
    F(Cart_sub, SETUP, derive, 3, FORM_PLAIN, 0)                                                   \
    F(Graph_create, SETUP, derive, 6, FORM_PLAIN, 0)                                               \
    F(Dist_graph_create, SETUP, derive, 9, FORM_PLAIN, 0)                                          \
    F(Dist_graph_create_adjacent, SETUP, derive, 10, FORM_PLAIN, 0)                                \
    F(Intercomm_merge, SETUP, derive, 3, FORM_PLAIN, 0)                                            \
    F(Comm_create_group, SETUP, assemble, 4, FORM_PLAIN, 0)                                        \
    F(Comm_create_from_group, SETUP, assemble, 5, FORM_PLAIN, 0)                                   \
    F(Intercomm_create, SETUP, assemble, 6, FORM_PLAIN, 0)                                         \
    F(Intercomm_create_from_groups, SETUP, assemble, 8, FORM_PLAIN, 0)                             \
    F(Comm_accept, SETUP, assemble, 5, FORM_PLAIN, 0)                                              \
    F(Comm_connect, SETUP, assemble, 5, FORM_PLAIN, 0)                                             \
    F(Comm_join, SETUP, assemble, 2, FORM_PLAIN, 0)                                                \
    F(Comm_spawn, SETUP, plain, 8, FORM_PLAIN, 0)                                                  \
    F(Comm_spawn_multiple, SETUP, plain, 9, FORM_PLAIN, 0)                                         \
    F(Comm_free, SETUP, release, 1, FORM_PLAIN, HANDLE_COMMUNICATOR)                               \
    F(Comm_disconnect, SETUP, release, 1, FORM_PLAIN, HANDLE_COMMUNICATOR)

#define MPI_ACCESSES(F, name, started, arity, access)                                              \
    MPI_SIZED(F, name, ONE_SIDED, access, arity, FORM_PLAIN, 0)                                    \
    MPI_SIZED(F, started, ONE_SIDED, access, (arity) + 1, FORM_STARTS, 0)

#define MPI_ONE_SIDED_FUNCTIONS(F)                                                                 \
    MPI_SIZED(F, Win_create, ONE_SIDED, open_window, 6, FORM_PLAIN, 4)                             \
    MPI_SIZED(F, Win_allocate, ONE_SIDED, open_window, 6, FORM_PLAIN, 3)                           \
    MPI_SIZED(F, Win_allocate_shared, ONE_SIDED, open_window, 6, FORM_PLAIN, 3)                    \
    F(Win_create_dynamic, ONE_SIDED, open_window, 3, FORM_PLAIN, 1)                                \
    F(Win_free, ONE_SIDED, release, 1, FORM_PLAIN, HANDLE_WINDOW)                                  \
    MPI_ACCESSES(F, Put, Rput, 8, put)                                                             \
    MPI_ACCESSES(F, Get, Rget, 8, get)                                                             \
    MPI_ACCESSES(F, Accumulate, Raccumulate, 9, put)                                               \
    MPI_ACCESSES(F, Get_accumulate, Rget_accumulate, 12, get_accumulate)                           \
    F(Fetch_and_op, ONE_SIDED, atomic, 7, FORM_PLAIN, 2)                                           \
    F(Compare_and_swap, ONE_SIDED, atomic, 7, FORM_PLAIN, 3)                                       \
    F(Win_fence, ONE_SIDED, plain, 2, FORM_PLAIN, 0)                                               \
    F(Win_post, ONE_SIDED, plain, 3, FORM_PLAIN, 0)                                                \
    F(Win_start, ONE_SIDED, plain, 3, FORM_PLAIN, 0)                                               \
    F(Win_complete, ONE_SIDED, plain, 1, FORM_PLAIN, 0)                                            \
    F(Win_wait, ONE_SIDED, plain, 1, FORM_PLAIN, 0)                                                \
    F(Win_test, ONE_SIDED, peek, 2, FORM_POLLS, 0)                                                 \
    F(Win_lock, ONE_SIDED, plain, 4, FORM_PLAIN, 0)                                                \
    F(Win_lock_all, ONE_SIDED, plain, 2, FORM_PLAIN, 0)                                            \
    F(Win_unlock, ONE_SIDED, plain, 2, FORM_PLAIN, 0)                                              \
    F(Win_unlock_all, ONE_SIDED, plain, 1, FORM_PLAIN, 0)                                          \
    F(Win_flush, ONE_SIDED, plain, 2, FORM_PLAIN, 0)                                               \
    F(Win_flush_all, ONE_SIDED, plain, 1, FORM_PLAIN, 0)                                           \
    F(Win_flush_local, ONE_SIDED, plain, 2, FORM_PLAIN, 0)                                         \
    F(Win_flush_local_all, ONE_SIDED, plain, 1, FORM_PLAIN, 0)                                     \
    F(Win_sync, ONE_SIDED, plain, 1, FORM_PLAIN, 0)

#define MPI_FILE_TRANSFERS(F, verb)                                                                \
    MPI_SIZED(F, File_##verb, FILE, transfer, 5, FORM_PLAIN, 2)                                    \
    MPI_SIZED(F, File_##verb##_all, FILE, transfer, 5, FORM_PLAIN, 2)                              \
    MPI_SIZED(F, File_##verb##_shared, FILE, transfer, 5, FORM_PLAIN, 2)                           \
    MPI_SIZED(F, File_##verb##_ordered, FILE, transfer, 5, FORM_PLAIN, 2)                          \
    MPI_SIZED(F, File_##verb##_at, FILE, transfer, 6, FORM_PLAIN, 3)                               \
    MPI_SIZED(F, File_##verb##_at_all, FILE, transfer, 6, FORM_PLAIN, 3)                           \
    MPI_SIZED(F, File_i##verb, FILE, begin_transfer, 5, FORM_PLAIN, 2)                             \
    MPI_SIZED(F, File_i##verb##_all, FILE, begin_transfer, 5, FORM_PLAIN, 2)                       \
    MPI_SIZED(F, File_i##verb##_shared, FILE, begin_transfer, 5, FORM_PLAIN, 2)                    \
    MPI_SIZED(F, File_i##verb##_at, FILE, begin_transfer, 6, FORM_PLAIN, 3)                        \
    MPI_SIZED(F, File_i##verb##_at_all, FILE, begin_transfer, 6, FORM_PLAIN, 3)                    \
    MPI_SIZED(F, File_##verb##_all_begin, FILE, begin_transfer, 4, FORM_PLAIN, 2)                  \
    MPI_SIZED(F, File_##verb##_ordered_begin, FILE, begin_transfer, 4, FORM_PLAIN, 2)              \
    MPI_SIZED(F, File_##verb##_at_all_begin, FILE, begin_transfer, 5, FORM_PLAIN, 3)               \
    F(File_##verb##_all_end, FILE, plain, 3, FORM_PLAIN, 0)                                        \
    F(File_##verb##_ordered_end, FILE, plain, 3, FORM_PLAIN, 0)                                    \
    F(File_##verb##_at_all_end, FILE, plain, 3, FORM_PLAIN, 0)

#define MPI_FILE_FUNCTIONS(F)                                                                      \
    F(File_open, FILE, plain, 5, FORM_PLAIN, 0)                                                    \
    F(File_close, FILE, plain, 1, FORM_PLAIN, 0)                                                   \
    F(File_delete, FILE, plain, 2, FORM_PLAIN, 0)                                                  \
    F(File_sync, FILE, plain, 1, FORM_PLAIN, 0)                                                    \
    F(File_seek, FILE, plain, 3, FORM_PLAIN, 0)                                                    \
    F(File_seek_shared, FILE, plain, 3, FORM_PLAIN, 0)                                             \
    F(File_preallocate, FILE, plain, 2, FORM_PLAIN, 0)                                             \
    F(File_set_size, FILE, plain, 2, FORM_PLAIN, 0)                                                \
    F(File_set_info, FILE, plain, 2, FORM_PLAIN, 0)                                                \
    F(File_set_view, FILE, plain, 6, FORM_PLAIN, 0)                                                \
    F(File_set_atomicity, FILE, plain, 2, FORM_PLAIN, 0)                                           \
    MPI_FILE_TRANSFERS(F, read)                                                                    \
    MPI_FILE_TRANSFERS(F, write)

#define MPI_FUNCTIONS(F)                                                                           \
    MPI_POINT_TO_POINT_FUNCTIONS(F)                                                                \
    MPI_COLLECTIVE_FUNCTIONS(F)                                                                    \
    MPI_SETUP_FUNCTIONS(F)                                                                         \
    MPI_ONE_SIDED_FUNCTIONS(F)                                                                     \
    MPI_FILE_FUNCTIONS(F)

#define MPI_FUNCTION_NUMBER(name, ...) FUNCTION_##name,
enum mpi_function_number {
    MPI_FUNCTIONS(MPI_FUNCTION_NUMBER) MPI_FUNCTION_COUNT
};
