//! A point of `ebmc`.

use crate::harness::{choice, params};

choice! {
    pub enum Fetch { Iallgather = "iallgather", Rget = "rget" }
}
choice! {
    pub enum Tracking { Busy = "busy", Sleep = "sleep" }
}

params! {
    pub struct Ebmc {
        /// Particles over all ranks.
        particles: usize = integer(10_000, 1..=1 << 36),
        /// Energy bands.
        bands: usize = integer(16, 1..=1 << 16),
        /// Bytes of cross-section data in all bands.
        data: usize = size(16 << 20, 1..=1 << 50),
        /// Particles that a rank tracks per second.
        tracking_rate: f64 = number(5000.0, 1e-3..=1e12),
        /// Nodes that hold one copy of the data between them.
        group_nodes: usize = integer(1, 1..=1 << 20),
        /// How a node's leader gets the next band.
        fetch: Fetch = one_of(Fetch::Iallgather),
        /// How a particle's time is spent: `busy` works until a deadline, and `sleep` sleeps as the original does.
        tracking: Tracking = one_of(Tracking::Busy),
        /// Scattering matrix: `N N`, then N rows of cumulative probabilities. Empty for uniform down-scatter.
        matrix: String = file(),
        /// Seeds the particles' random numbers.
        seed: usize = integer(1, 0..=i64::MAX),
        /// Ranks in each pretend node; 0 takes the real nodes.
        virtual_node_size: usize = integer(0, 0..=1 << 20),
    }
}

impl Ebmc {
    /// The number of 8-byte words in a band.
    pub fn band_words(&self) -> usize {
        self.data.div_ceil(8).div_ceil(self.bands)
    }
}
