! The traffic of ring.c. Compile with -cpp and one of -DHEADER, -DMODULE and -DMODERN.
program ring
#if defined(MODERN)
    use mpi_f08
    implicit none
    type(MPI_Comm) :: reversed
    type(MPI_Request) :: requests(2)
#else
#if defined(MODULE)
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: reversed, requests(2)
#endif
    integer, parameter :: capacity = 8192, rounds = 10, late_rounds = 10
    double precision, asynchronous :: outgoing(capacity), incoming(capacity)
    double precision :: start, late
    integer :: world, ranks, me, next, count, i, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, world, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, ranks - world, reversed, error)
    call MPI_Comm_rank(reversed, me, error)
    outgoing = 0
    next = mod(me + 1, ranks)
    count = 100 * (world + 1)
    do i = 1, rounds
        call MPI_Irecv(incoming, capacity, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, &
                       reversed, requests(1), error)
        call MPI_Isend(outgoing, count, MPI_DOUBLE_PRECISION, next, i, reversed, requests(2), error)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
        call MPI_Send(outgoing, count, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 0, reversed, error)
    end do
    print '(a, i0, a, i0, a, i0)', 'truth bytes.', world, '.', ranks - 1 - next, ' ', rounds * count * 8

    late = 0
    do i = 1, late_rounds
        call MPI_Allreduce(MPI_IN_PLACE, incoming, 1, MPI_DOUBLE_PRECISION, MPI_SUM, &
                           MPI_COMM_WORLD, error)
        start = MPI_Wtime()
        if (world == 1) then
            do while (MPI_Wtime() < start + 0.05d0)
            end do
            call MPI_Send(outgoing, 0, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, error)
        else if (world == 0) then
            call MPI_Recv(incoming, 0, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, &
                          MPI_STATUS_IGNORE, error)
            late = late + MPI_Wtime() - start
        end if
    end do
    if (world == 0) print '(a, f9.6)', 'truth late_sender_wait', late
    call MPI_Comm_free(reversed, error)
    call MPI_Finalize(error)
end program
