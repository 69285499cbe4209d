//! The order of launches.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Shuffles one round. The same seed always gives the same order.
pub fn round_order<T: Clone>(seed: u32, round: u32, points: &[T]) -> Vec<T> {
    let mut order = points.to_vec();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(
        u64::from(seed) << 32 | u64::from(round),
    ));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_differ_from_each_other_and_repeat_with_their_seed() {
        let points: Vec<u32> = (0..20).collect();
        let mut first = round_order(7, 0, &points);
        assert_eq!(first, round_order(7, 0, &points));
        assert_ne!(first, round_order(7, 1, &points));
        first.sort();
        assert_eq!(first, points);
    }
}
