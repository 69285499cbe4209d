//! A real MPI program whose last rank keeps the others waiting, and which can misbehave.

use super::{App, Ran};

/// It leaves its one line unfinished until MPI has ended, which the profile must get past.
const SOURCE: &str = r#"
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **words) {
    const char *mode = count > 1 ? words[1] : "";
    int is_profiled = getenv("RANKSWEEP_PROFILE_OUTPUT") != NULL;
    int rank, size;
    double values[4] = {0};
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (is_profiled && strcmp(mode, "aborts") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank > 0 && rank == size - 1) {
        memset(malloc(64 << 20), 1, 64 << 20);
        usleep(400000);
    }
    for (int round = 0; round < 5; round++) MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("time=%d", is_profiled ? 9 : 1);
    MPI_Finalize();
    if (rank == 0) printf(".5\n");
    return 0;
}
"#;

impl App {
    /// Builds and registers `uneven-openmpi` or `uneven-mpich`. Its `time` is 1.5, or 9.5 under the
    /// profiler. With `mode = 'aborts'`, it aborts under the profiler.
    pub fn uneven_program(&self, library: &str) {
        let name = format!("uneven-{library}");
        self.write("uneven.c", SOURCE);
        let mut compiler = self.process(format!("mpicc.{library}"));
        compiler.args(["uneven.c", "-o", &name]);
        Ran::from(compiler.output().unwrap()).exits(0);
        let keys = r"args = ['{mode}']
params.mode = 'works'
metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }";
        self.settings(&format!("[programs.{name}]\npath = '$HERE/{name}'\n{keys}"));
    }
}
