//! What the seeded tests and simulations share.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

/// The number in an environment variable such as `SEED`, or else the usual one.
pub fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().expect("a whole number"))
}

/// A factor around 1 whose logarithm is normal noise, from the Box–Muller transform.
pub fn noise_factor(random: &mut ChaCha8Rng, noise: f64) -> f64 {
    let radius = (-2.0 * random.random_range(f64::EPSILON..1.0).ln()).sqrt();
    let angle: f64 = random.random_range(0.0..TAU);
    (noise * radius * angle.cos()).exp()
}
