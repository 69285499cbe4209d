/* The profiler: a library that is preloaded into each rank, and records its MPI calls.

   `wrappers` stands in for the `calls`, which it passes on to the `library`. It gives their times to
   the `recorder`, with their `sizes`. At MPI_Finalize, `report` prints them with the `resources`.

   It is compiled as one unit, so that mpi.h is read only once. */

#define _GNU_SOURCE

#include "library.c"
#include "recorder.c"
#include "report.c"
#include "resources.c"
#include "sizes.c"
#include "wrappers.c"
