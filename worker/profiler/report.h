/* Sends the profile home as lines on rank 0's output. `protocol/src/profile.rs` reads them. */
#pragma once

#include "recorder.h"
#include "resources.h"

/* Tells that MPI has started, so that a launch without a profile can be explained. */
void report_start(void);

/* Gathers and prints the profile. Every rank must call it. */
void report(const struct recording *recording, const struct resources *resources);

_Noreturn void give_up_on_other_mpi(void);
