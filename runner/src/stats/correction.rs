//! Keeps false alarms rare when many comparisons are made at once.

use super::ALPHA;

/// Each p adjusted so that those at most [`ALPHA`] hold that share of false discoveries.
pub fn benjamini_hochberg(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let mut adjusted = vec![1.0; p.len()];
    let mut least = 1.0f64;
    for (place, &index) in order.iter().enumerate().rev() {
        least = least.min(p[index] * p.len() as f64 / (place + 1) as f64);
        adjusted[index] = least;
    }
    adjusted
}

/// The fewest launches a side with which a lone regression among `comparisons` can be significant.
pub fn launches_for_gate(comparisons: usize) -> u32 {
    let suffices =
        |&launches: &u32| smallest_p(launches, launches) * comparisons.max(1) as f64 <= ALPHA;
    (1..)
        .find(suffices)
        .expect("the smallest p falls towards zero")
}

/// Two over the number of ways to interleave two sides of these sizes.
pub fn smallest_p(n: u32, m: u32) -> f64 {
    (1..=n).fold(2.0, |p, k| p * f64::from(k) / f64::from(m + k))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_comparisons_need_more_launches() {
        let comparisons = [0, 1, 2, 6, 7, 23, 24, 2000, 20_000];
        assert_eq!(
            comparisons.map(launches_for_gate),
            [4, 4, 5, 5, 6, 6, 7, 10, 12]
        );
    }
}
