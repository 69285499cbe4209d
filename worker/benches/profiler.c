/* What the profiler adds to one call. Run it as one rank under `ranksweep-worker --profile`.

   Blocks of calls through the profiler take turns with blocks that go straight to MPI, and each
   pair gives a difference. With any argument, MPI is started for concurrent threads. */

#define _GNU_SOURCE

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PAIRS = 401, REPEATS = 2000 };

struct functions {
    __typeof__(&MPI_Test) test;
    __typeof__(&MPI_Allreduce) allreduce;
    __typeof__(&MPI_Isend) isend;
    __typeof__(&MPI_Recv) recv;
    __typeof__(&MPI_Wait) wait;
};

static struct functions functions_in(void *library) {
    return (struct functions){
        dlsym(library, "MPI_Test"), dlsym(library, "MPI_Allreduce"), dlsym(library, "MPI_Isend"),
        dlsym(library, "MPI_Recv"), dlsym(library, "MPI_Wait"),
    };
}

/* Each of these gives the number of calls that it has made. */
static int test(const struct functions *mpi) {
    MPI_Request request = MPI_REQUEST_NULL;
    int is_done;
    mpi->test(&request, &is_done, MPI_STATUS_IGNORE);
    return 1;
}

static int reduce(const struct functions *mpi) {
    double value = 1, sum;
    mpi->allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
    return 1;
}

static int send_to_self(const struct functions *mpi) {
    double out = 1, in;
    MPI_Request request;
    mpi->isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    mpi->recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    mpi->wait(&request, MPI_STATUS_IGNORE);
    return 3;
}

/* The thread's own clock leaves out the time in which other processes had its core. */
static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_per_call(int (*step)(const struct functions *), const struct functions *mpi) {
    int calls = 0;
    double start = cpu_nanoseconds();
    for (int repeat = 0; repeat < REPEATS; repeat++) calls += step(mpi);
    return (cpu_nanoseconds() - start) / calls;
}

static int ascending(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static void compare(const char *name, int (*step)(const struct functions *), const struct functions *direct,
                    const struct functions *profiled) {
    double plain[PAIRS], added[PAIRS];
    for (int pair = 0; pair < PAIRS; pair++) {
        plain[pair] = time_per_call(step, direct);
        added[pair] = time_per_call(step, profiled) - plain[pair];
    }
    qsort(plain, PAIRS, sizeof(double), ascending);
    qsort(added, PAIRS, sizeof(double), ascending);
    printf("  %-20s %6.1f ns a call, and %5.1f ns more with the profiler (quartiles %.1f and %.1f)\n", name,
           plain[PAIRS / 2], added[PAIRS / 2], added[PAIRS / 4], added[3 * PAIRS / 4]);
}

int main(int count, char **words) {
    int provided;
    MPI_Init_thread(&count, &words, count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    /* The profiler has no MPI_Comm_rank, so this finds MPI's own file. */
    Dl_info library;
    dladdr(dlsym(RTLD_NEXT, "MPI_Comm_rank"), &library);
    struct functions direct = functions_in(dlopen(library.dli_fname, RTLD_LAZY));
    struct functions profiled = functions_in(RTLD_NEXT);
    if (direct.test == profiled.test) {
        fputs("run this under `ranksweep-worker --profile`\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    puts(provided == MPI_THREAD_MULTIPLE ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_SINGLE");
    compare("Test", test, &direct, &profiled);
    compare("Allreduce", reduce, &direct, &profiled);
    compare("Isend, Recv, Wait", send_to_self, &direct, &profiled);
    return MPI_Finalize();
}
