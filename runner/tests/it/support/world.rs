//! A real MPI program, which prints the size of its world.

use super::{App, Ran};

const SOURCE: &str = r#"
#include <mpi.h>
#include <stdio.h>

int main(int count, char **words) {
    int size;
    MPI_Init(&count, &words);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("world=%d\n", size);
    return MPI_Finalize();
}
"#;

impl App {
    /// Builds and registers `world-openmpi` or `world-mpich`, which has the metric `world`.
    pub fn world_program(&self, library: &str) {
        let name = format!("world-{library}");
        self.write("world.c", SOURCE);
        let mut compiler = self.process(format!("mpicc.{library}"));
        compiler.args(["world.c", "-o", &name]);
        Ran::from(compiler.output().unwrap()).exits(0);
        let metric = r"metrics.world = { pattern = 'world=(\d+)', better = 'higher' }";
        self.settings(&format!(
            "[programs.{name}]\npath = '$HERE/{name}'\n{metric}"
        ));
    }
}
