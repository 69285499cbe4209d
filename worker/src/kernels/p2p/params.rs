//! A point of `p2p`.

use crate::harness::{choice, params};

choice! {
    pub enum Transport { Rma = "rma", Shared = "shared", Sendrecv = "sendrecv", Openshmem = "openshmem" }
}

params! {
    pub struct P2p {
        /// Points in each line. Each rank owns a strip of them.
        m: usize = integer(1000, 2..=1 << 30),
        /// Lines in the grid.
        n: usize = integer(1000, 2..=1 << 24),
        /// Timed sweeps.
        iterations: usize = integer(10, 1..=1_000_000),
        /// Lines per synchronisation. 1 is the classic benchmark; larger groups are not comparable with it.
        group: usize = integer(1, 1..=1 << 24),
        /// What carries a value and its flag to the next rank.
        transport: Transport = one_of(Transport::Rma),
    }
}
