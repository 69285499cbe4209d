//! The order of launches, and how many more an adaptive experiment needs.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Launches;
use crate::stats::summarize;

/// Shuffles one round. The same seed always gives the same order.
pub fn round_order<T: Clone>(seed: u32, round: u32, points: &[T]) -> Vec<T> {
    let mut order = points.to_vec();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(
        u64::from(seed) << 32 | u64::from(round),
    ));
    order
}

/// The rounds to add for a point with these values. It depends on the interval's width alone, since
/// stopping on significance would raise false alarms.
pub fn more_rounds(launches: Launches, values: &[f64]) -> u32 {
    let done = values.len() as u32;
    match launches.precision {
        Some(precision)
            if !summarize(values).is_some_and(|summary| summary.is_within(precision)) =>
        {
            done.div_ceil(4).min(launches.max.saturating_sub(done))
        }
        _ => 0,
    }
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

    #[test]
    fn a_noisy_point_goes_on_to_its_maximum() {
        let launches = Launches {
            min: 6,
            max: 9,
            precision: Some(0.05),
        };
        let noisy = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
        assert_eq!(
            [6, 8, 9].map(|done| more_rounds(launches, &noisy[..done])),
            [2, 1, 0]
        );
        assert_eq!(more_rounds(launches, &[1.0, 1.01, 1.02, 1.0, 0.99, 1.0]), 0);
    }
}
