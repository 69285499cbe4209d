//! Small operations on a history's values, which all parts of the detector share.

use std::iter::once;
use std::ops::Range;

use itertools::Itertools;
use ranksweep_protocol::Better;

use crate::stats::median;

/// Puts values on a scale where equal steps are equal ratios, and slower is up.
///
/// That is their logarithm or, if any is zero or less, the inverse hyperbolic sine, which is
/// like it far from zero.
pub fn scaled(values: &[f64], better: Better) -> Vec<f64> {
    let sign = if better == Better::Lower { 1.0 } else { -1.0 };
    if values.iter().all(|&value| value > 0.0) {
        return values.iter().map(|value| sign * value.ln()).collect();
    }
    let sizes: Vec<f64> = values
        .iter()
        .map(|value| value.abs())
        .filter(|&size| size > 0.0)
        .collect();
    let unit = median(&sizes).unwrap_or(1.0) / 10.0;
    values
        .iter()
        .map(|value| sign * (value / unit).clamp(-1e100, 1e100).asinh())
        .collect()
}

/// Gives the value that `share` of the others lie below. `values` may not be empty.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    let place = ((values.len() - 1) as f64 * share).round() as usize;
    let (_, value, _) = values.select_nth_unstable_by(place, f64::total_cmp);
    *value
}

/// Gives the distances between neighbours.
pub fn jumps(values: &[f64]) -> Vec<f64> {
    values
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .collect()
}

/// Gives the stretches into which changes at `places` cut a history of `length` values.
pub fn levels(places: &[usize], length: usize) -> impl Iterator<Item = Range<usize>> {
    once(0)
        .chain(places.iter().copied())
        .chain(once(length))
        .tuple_windows()
        .map(|(start, end)| start..end)
}
