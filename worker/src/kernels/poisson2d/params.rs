//! A point of `poisson2d`, and what follows from its parameters alone.

use crate::harness::{choice, params};

/// The most iterations whose rows `blocked` can hold in a GPU's registers.
const MAX_GPU_DEPTH: usize = 8;

choice! {
    pub enum Method { Fused = "fused", Blocked = "blocked", Plain = "plain" }
}
choice! {
    pub enum Halo { Put = "put", Sendrecv = "sendrecv", Nvshmem = "nvshmem" }
}
choice! {
    pub enum Precision { F64 = "f64", F32 = "f32" }
}
choice! {
    pub enum Device { Cpu = "cpu", Cuda = "cuda" }
}

params! {
    pub struct Poisson2d {
        /// Columns, including the two of the halo.
        nx: usize = integer(4096, 3..=1 << 24),
        /// Rows, including the two of the halo. Each rank owns a band of them.
        ny: usize = integer(4096, 3..=1 << 24),
        /// The solve stops after this many iterations at the latest.
        iterations: usize = integer(1000, 1..=100_000_000),
        /// The solve stops once the largest update is at or below this.
        tolerance: f64 = number(1e-5, 0.0..=f64::INFINITY),
        /// `fused` makes one vector pass per iteration, `blocked` several iterations per pass, and `plain` runs the textbook loops.
        method: Method = one_of(Method::Fused),
        /// Iterations per pass of `blocked`. It is lowered to the rows of a rank, and to 8 on a GPU.
        depth: usize = integer(10, 1..=64),
        /// How edge rows reach the neighbours. `nvshmem` is for GPUs.
        halo: Halo = one_of(Halo::Put),
        /// The floating-point type.
        precision: Precision = one_of(Precision::F64),
        /// What computes: the CPU, or an NVIDIA GPU for each rank.
        device: Device = one_of(Device::Cpu),
        /// First solve on rank 0 alone, compare every point, and report the speed-up.
        serial: bool = flag(false),
    }
}

impl Poisson2d {
    /// The iterations in one pass on this many ranks, which is also the number of rows in a halo.
    pub fn depth_on(&self, ranks: usize) -> usize {
        let depth = self.depth.min((self.ny - 2) / ranks);
        match (self.method, self.device) {
            (Method::Blocked, Device::Cpu) => depth,
            (Method::Blocked, Device::Cuda) => depth.min(MAX_GPU_DEPTH),
            _ => 1,
        }
    }

    /// The rows of the rank that has most, on this many ranks.
    pub fn most_rows_on(&self, ranks: usize) -> usize {
        (self.ny - 2).div_ceil(ranks)
    }

    pub fn value_bytes(&self) -> usize {
        match self.precision {
            Precision::F64 => size_of::<f64>(),
            Precision::F32 => size_of::<f32>(),
        }
    }
}
