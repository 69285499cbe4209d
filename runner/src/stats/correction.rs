//! Keeps false alarms rare when many comparisons are made at once.

use super::constants::ALPHA;

/// Adjusts p-values so that, of those that stay at most [`ALPHA`], only that share is false.
pub fn benjamini_hochberg(p_values: &[f64]) -> Vec<f64> {
    let count = p_values.len();
    let mut ascending: Vec<usize> = (0..count).collect();
    ascending.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![1.0; count];
    let mut least = 1.0f64;
    for (place, &index) in ascending.iter().enumerate().rev() {
        least = least.min(p_values[index] * count as f64 / (place + 1) as f64);
        adjusted[index] = least;
    }
    adjusted
}

/// Whether these launches let a lone regression among `comparisons` be significant at all.
pub fn can_trip(baseline_launches: u32, candidate_launches: u32, comparisons: usize) -> bool {
    smallest_p(baseline_launches, candidate_launches) * comparisons.max(1) as f64 <= ALPHA
}

/// The fewest launches a side with which a gate over this many `comparisons` [`can_trip`].
pub fn launches_for_gate(comparisons: usize) -> u32 {
    (1..)
        .find(|&launches| can_trip(launches, launches, comparisons))
        .expect("the smallest p falls towards zero")
}

/// The smallest p that sides of `n` and `m` values can give: two over the ways to interleave them.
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
