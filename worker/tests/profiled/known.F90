! Makes known calls on two ranks, through the binding that a macro chooses.
program known
#if defined(MPI_F08)
    use mpi_f08
#elif defined(MPI_MODULE)
    use mpi
#endif
    implicit none
#if defined(MPIF_H)
    include 'mpif.h'
#endif
#if defined(MPI_F08)
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    integer :: rank, round, error
    double precision :: values(10) = 0, sums(10)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    do round = 1, 5
        if (rank == 0) then
            call MPI_Isend(values, 10, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, request, error)
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        else
            call MPI_Recv(values, 10, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        end if
        call MPI_Allreduce(values, sums, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    end do
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sums, 2, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
end program
