//! What the program that started this rank (`mpirun`, `srun`) says about the job.

use crate::comm::mpi_library;

/// Each starter's variables for size and rank. Slurm is last, since `mpirun` may run inside a step.
const VARIABLES: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
];

pub struct Starter {
    pub rank: usize,
    size: usize,
}

impl Starter {
    /// Reads the starter's variables. Call it before MPI starts, which may set such variables itself.
    pub fn detect() -> Option<Self> {
        let read = |name| std::env::var(name).ok()?.parse().ok();
        VARIABLES.iter().find_map(|(size, rank)| {
            Some(Self {
                size: read(size)?,
                rank: read(rank)?,
            })
        })
    }

    /// Explains what went wrong, if the ranks that it started did not find each other.
    pub fn mismatch(&self, world_size: usize) -> Option<String> {
        (world_size == 1 && self.size > 1).then(|| {
            format!(
                "the launcher started {} ranks, but each runs alone: it does not belong to {}, \
                 which this worker was built for. Use that library's mpirun (under srun, its \
                 --mpi=pmix or --mpi=pmi2), or build the worker with MPICC set to the launcher's mpicc",
                self.size,
                mpi_library(),
            )
        })
    }
}
