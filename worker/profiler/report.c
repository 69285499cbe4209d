#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "library.h"
#include "sizes.h"

#define PREFIX "@ranksweep-profile "
#define WORDS_IN(value) ((int)(sizeof(value) / (sizeof(uint64_t))))

static const char *const NAMES[CALL_KINDS] = {
#define CALL(name, ...) "MPI_" #name,
#define RECEIVING CALL
#include "calls.h"
#undef CALL
#undef RECEIVING
};

struct rank_times {
    uint64_t mpi_time, other_time;
    char host[72];
};

/* Of all that has been printed, without prefixes and line breaks. */
static uint32_t checksum;

/* Opens the output that the rank was started with, wherever a script has sent the program's. */
static int open_output(void) {
    const char *path = getenv("RANKSWEEP_PROFILE_OUTPUT");
    int output = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
    return output >= 0 ? output : dup(STDOUT_FILENO);
}

/* Each line is one write, which keeps it whole in a pipe. */
__attribute__((format(printf, 2, 3))) static void print_line(int output, const char *format, ...) {
    char line[256] = PREFIX;
    char *text = line + strlen(PREFIX);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof line - sizeof PREFIX, format, arguments);
    va_end(arguments);
    for (; *text; text++) checksum = checksum * 31 + (unsigned char)*text;
    *text++ = '\n';

    for (char *rest = line; rest < text;) {
        ssize_t written = write(output, rest, (size_t)(text - rest));
        if (written >= 0) {
            rest += written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = output, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

void give_up_on_other_mpi(void) {
    print_line(open_output(), "other-mpi");
    _exit(EXIT_FAILURE);
}

void report_start(void) {
    if (own_rank(MPI_COMM_WORLD) != 0) return;
    int output = open_output();
    print_line(output, "start %d", group_size(MPI_COMM_WORLD));
    close(output);
}

/* Gives rank 0 the times of all ranks, and null to the others. */
static struct rank_times *gather_ranks(const struct recording *recording) {
    struct rank_times own = {.mpi_time = recording->mpi_time, .other_time = recording->other_time};
    gethostname(own.host, sizeof own.host - 1);
    struct rank_times *ranks = NULL;
    if (own_rank(MPI_COMM_WORLD) == 0) {
        ranks = calloc((size_t)group_size(MPI_COMM_WORLD), sizeof own);
        if (!ranks) abort();
    }
    REAL(Gather)(&own, sizeof own, MPI_BYTE, ranks, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    return ranks;
}

/* Gives rank 0 the time of each call on the rank with the most time outside MPI. */
static void fetch_busiest_rank(const struct recording *recording, uint64_t times[CALL_KINDS]) {
    struct {
        double other_time;
        int rank;
    } own = {(double)recording->other_time, own_rank(MPI_COMM_WORLD)}, busiest;
    REAL(Allreduce)(&own, &busiest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    uint64_t offered[CALL_KINDS];
    for (int call = 0; call < CALL_KINDS; call++) offered[call] = busiest.rank == own.rank ? recording->calls[call].time : 0;
    REAL(Reduce)(offered, times, CALL_KINDS, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
}

void report(const struct recording *recording, const struct resources *resources) {
    /* Output that other ranks still hold would otherwise come in the middle of rank 0's lines. */
    fflush(stdout);

    static struct totals calls[CALL_KINDS];
    static uint64_t busiest_times[CALL_KINDS];
    struct resources all;
    REAL(Reduce)(recording->calls, calls, WORDS_IN(calls), MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    REAL(Reduce)(&resources->summed, &all.summed, WORDS_IN(all.summed), MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    REAL(Reduce)(&resources->largest, &all.largest, WORDS_IN(all.largest), MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    fetch_busiest_rank(recording, busiest_times);
    struct rank_times *ranks = gather_ranks(recording);

    if (ranks) {
        int output = open_output();
        for (int call = 0; call < CALL_KINDS; call++) {
            if (calls[call].count == 0) continue;
            print_line(output, "call %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, NAMES[call], calls[call].count,
                       calls[call].time, calls[call].bytes, busiest_times[call]);
        }
        for (int rank = 0, size = group_size(MPI_COMM_WORLD); rank < size; rank++) {
            print_line(output, "rank %" PRIu64 " %" PRIu64 " %s", ranks[rank].mpi_time, ranks[rank].other_time, ranks[rank].host);
        }
        print_line(output, "resources %" PRIu64 " %" PRIu64 " %" PRIu64, all.largest.peak_memory, all.summed.cpu_time,
                   all.summed.involuntary_switches);
        print_line(output, "counters %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, all.largest.counter_error,
                   all.summed.counters[CYCLES], all.summed.counters[INSTRUCTIONS], all.summed.counters[CACHE_MISSES]);
        print_line(output, "end %" PRIu32, checksum);
        close(output);
        free(ranks);
    }
    /* The other ranks print nothing more until the lines are out. */
    REAL(Barrier)(MPI_COMM_WORLD);
}
