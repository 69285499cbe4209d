//! A point of `collective`.

use crate::harness::{choice, params};

choice! {
    pub enum Operation {
        Barrier = "barrier",
        Broadcast = "broadcast",
        Allreduce = "allreduce",
        Allgather = "allgather",
        Alltoall = "alltoall",
    }
}

params! {
    pub struct Collective {
        /// The MPI call that is measured.
        operation: Operation = one_of(Operation::Allreduce),
        /// Bytes in each message: for `allgather` and `alltoall`, between each two ranks. A barrier has no message.
        size: usize = size(8, 1..=1 << 30),
        /// Timed calls.
        iterations: usize = integer(1000, 1..=10_000_000),
    }
}
