/* Makes known calls on two ranks. `tests/kernels/profile.rs` has what they add up to. */
#include <mpi.h>
#include <stdio.h>

static double out[1000], in[1000];

static void point_to_point(int rank, int peer) {
    MPI_Request requests[2];
    for (int round = 0; round < 100; round++) {
        if (rank == 0) MPI_Send(out, 10, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
        else MPI_Recv(in, 1000, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Ssend(out, 10, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);

    MPI_Datatype strided;
    MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Irecv(in, 2, strided, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 2, strided, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&strided);
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
    int is_done;
    MPI_Test(&requests[0], &is_done, MPI_STATUS_IGNORE);

    MPI_Recv_init(in, 5, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 5, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void collectives(int rank) {
    for (int round = 0; round < 7; round++) MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Request request;
    MPI_Ibcast(out, 9, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    /* What a rank need not give is invalid, so the profiler must not look at it. */
    if (rank == 0) MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in, 4, MPI_INT, 0, MPI_COMM_WORLD);
    else MPI_Gather(out, 4, MPI_INT, NULL, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    int counts[2] = {1, 2}, own_counts[2] = {rank + 1, rank + 1}, offsets[2] = {0, 10};
    if (rank == 0) MPI_Scatterv(out, counts, offsets, MPI_INT, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    else MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, in, 2, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Alltoallv(out, counts, offsets, MPI_DOUBLE, in, own_counts, offsets, MPI_DOUBLE, MPI_COMM_WORLD);

    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){1}, 0, &line);
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
    MPI_Comm_free(&line);
}

static void one_sided(int peer) {
    MPI_Win window;
    double *memory;
    MPI_Win_allocate(800, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 6, MPI_DOUBLE, peer, 0, 6, MPI_DOUBLE, window);
    MPI_Get(in, 2, MPI_DOUBLE, peer, 50, 2, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* MPI carries these out with collectives and messages of its own, which must not count. */
static void files(int rank) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "known.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * 800, out, 100, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, rank * 800, in, 50, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int count, char **words) {
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    point_to_point(rank, 1 - rank);
    collectives(rank);
    one_sided(1 - rank);
    files(rank);
#if MPI_VERSION >= 4
    MPI_Bcast_c(out, 11, MPI_CHAR, 0, MPI_COMM_WORLD);
#else
    MPI_Bcast(out, 11, MPI_CHAR, 0, MPI_COMM_WORLD);
#endif
    return MPI_Finalize();
}
