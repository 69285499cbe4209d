// The threads of rank 0 call MPI at once, and then all wait in it for rank 1.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <chrono>
#include <thread>
#include <vector>

const int thread_count = 4;

static void probe_and_receive(int tag) {
    int value;
    for (int call = 0; call < 2000; call++) MPI_Iprobe(MPI_PROC_NULL, tag, MPI_COMM_WORLD, &value, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int count, char **words) {
    int provided, rank;
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // The second threads take over what the first ones have recorded.
    for (int generation = 0; generation < 2; generation++) {
        if (rank == 0) {
            std::vector<std::thread> threads;
            for (int tag = 0; tag < thread_count; tag++) threads.emplace_back(probe_and_receive, tag);
            for (auto &thread : threads) thread.join();
        } else {
            std::this_thread::sleep_for(std::chrono::milliseconds(200));
            for (int tag = 0; tag < thread_count; tag++) MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
