/* MPI constants that are C macros and that the `mpi` crate does not export. */
#include <mpi.h>

void *const RANKSWEEP_IN_PLACE = MPI_IN_PLACE;
const int RANKSWEEP_LOCK_SHARED = MPI_LOCK_SHARED;
const int RANKSWEEP_MODE_NOCHECK = MPI_MODE_NOCHECK;
