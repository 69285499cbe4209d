//! Seeded random numbers for simulations.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::ranks::normal_z;

pub struct Draws(ChaCha8Rng);

impl Draws {
    pub fn seeded(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.0.random_bool(share)
    }

    pub fn normal(&mut self) -> f64 {
        normal_z(self.between(f64::EPSILON, 2.0))
    }

    /// Timings around `median` whose logarithms have the standard deviation `noise`.
    pub fn timings(&mut self, count: usize, median: f64, noise: f64) -> Vec<f64> {
        (0..count)
            .map(|_| median * (noise * self.normal()).exp())
            .collect()
    }
}
