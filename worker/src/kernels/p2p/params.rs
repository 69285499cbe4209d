//! A point of `p2p`.

use crate::harness::{choice, params};

choice! {
    pub enum Transport { Rma = "rma", Shared = "shared", Sendrecv = "sendrecv", Openshmem = "openshmem" }
}

choice! {
    pub enum Order { Reordered = "reordered", Original = "original" }
}

params! {
    pub struct P2p {
        /// Points in each line. Each rank owns a strip of them.
        m: usize = integer(1000, 2..=1 << 30),
        /// Lines in the grid.
        n: usize = integer(1000, 2..=1 << 24),
        /// Timed sweeps.
        iterations: usize = integer(10, 1..=1_000_000),
        /// Lines per synchronisation. The original has 1.
        group: usize = integer(1, 1..=1 << 24),
        /// What carries a value and its flag to the next rank.
        transport: Transport = one_of(Transport::Rma),
        /// The order of each point's additions. Only `original`, which needs `group = 1`, is comparable with published figures.
        order: Order = one_of(Order::Reordered),
    }
}
