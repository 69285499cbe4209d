/* Times and counts calls, in memory that grows with neither their number nor the run's length. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#define TWINS(blocking, nonblocking, bytes, ...) \
    CALL(blocking, bytes, __VA_ARGS__) CALL(nonblocking, bytes, __VA_ARGS__, REQUEST)
#define FILE_TWINS(blocking, nonblocking, bytes, ...) \
    CALL(blocking, bytes, __VA_ARGS__, STATUS) CALL(nonblocking, bytes, __VA_ARGS__, REQUEST)

enum call {
#define CALL(name, ...) CALL_##name,
#define RECEIVING CALL
#include "calls.h"
#undef CALL
#undef RECEIVING
    CALL_KINDS
};

/* All calls of one function. Its time is in clock ticks while recording, then in nanoseconds. */
struct totals {
    uint64_t count, time, bytes;
};

/* What one rank did between MPI_Init and MPI_Finalize. Times are in nanoseconds. */
struct recording {
    uint64_t mpi_time, other_time;
    struct totals calls[CALL_KINDS];
};

/* `is_concurrent` says that several threads may be in MPI at once. */
void start_recording(bool is_concurrent);
void stop_recording(struct recording *recording);

/* Begins a call. Gives false if it does not count: outside the recording, or within another call.
   Otherwise `leave` must follow, which gives the place where the call's bytes are added up. */
bool enter(void);
uint64_t *leave(enum call call);
