/* Steps of computing, a halo exchange and a sum, with room for three faults:
 * ring SECONDS MORE_ON_ALL MORE_ON_LAST EXCHANGES
 * It computes by the clock, so that a fault keeps its size on a busy machine. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STEPS = 2, HALO = 1 << 20 };

static double field[HALO], halo[HALO];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void relax(double seconds) {
    for (double end = now() + seconds; now() < end;)
        for (int i = 1; i < 4096; i++) field[i] = 0.5 * (field[i - 1] + halo[i]) + 1;
}

int main(int argc, char **argv) {
    int rank, size;
    for (int i = 0; i < HALO; i++) field[i] = halo[i] = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double seconds = atof(argv[1]) + atof(argv[2]) + (rank == size - 1 ? atof(argv[3]) : 0);
    double start = now(), sum;
    for (int step = 0; step < STEPS; step++) {
        for (int exchange = 0; exchange < atoi(argv[4]); exchange++)
            MPI_Sendrecv(field, HALO, MPI_DOUBLE, (rank + 1) % size, 0, halo, HALO, MPI_DOUBLE,
                         (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        relax(seconds / STEPS);
        MPI_Allreduce(&field[1], &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0) printf("time=%f\n", now() - start);
    return MPI_Finalize();
}
