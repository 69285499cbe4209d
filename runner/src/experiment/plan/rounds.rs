//! The order of launches, and which rounds have profiled ones.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::stats::LAUNCHES_FOR_INTERVAL;

/// How many profiled launches go with so many rounds of a point: one each, up to what an interval needs.
pub fn profiled_launches(rounds: u32) -> u32 {
    rounds.min(LAUNCHES_FOR_INTERVAL as u32)
}

/// Whether a profiled launch follows the round at `place` among the `added` rounds of a point that
/// had `earlier` ones. They are spread evenly, so that they see the drift that the timed ones see.
pub fn is_profiled_round(earlier: u32, added: u32, place: u32) -> bool {
    let wanted = profiled_launches(earlier + added) - profiled_launches(earlier);
    let due_within = |rounds: u32| (rounds * wanted).div_ceil(added);
    due_within(place + 1) > due_within(place)
}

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
    fn six_profiled_launches_are_spread_over_the_first_rounds_to_be_queued() {
        let places = |earlier, added| -> Vec<u32> {
            let is_profiled = |&place: &u32| is_profiled_round(earlier, added, place);
            (0..added).filter(is_profiled).collect()
        };
        assert_eq!(places(0, 2), [0, 1]);
        assert_eq!(places(0, 30), [0, 5, 10, 15, 20, 25]);
        assert_eq!(places(4, 4), [0, 2]);
        assert_eq!(places(6, 4), [0; 0]);
    }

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
