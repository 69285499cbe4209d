//! A point of `reduce`.

use crate::harness::{choice, params};

choice! {
    pub enum Algorithm { Direct = "direct", Ring = "ring", Mpi = "mpi" }
}

params! {
    pub struct Reduce {
        /// Bytes of doubles on each rank.
        size: usize = size(1 << 20, 8..=8 << 30),
        /// Timed reductions, each onto another root.
        iterations: usize = integer(20, 1..=1_000_000),
        /// `direct` sums straight from all windows, `ring` passes tagged blocks round, and `mpi` calls `MPI_Reduce`.
        algorithm: Algorithm = one_of(Algorithm::Direct),
        /// Ranks in each pretend node; 0 takes the real nodes.
        virtual_node_size: usize = integer(0, 0..=1 << 20),
    }
}
