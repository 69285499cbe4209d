//! From the probability of a change at each value to the places of changes.

use super::fit::start_probabilities;

/// A long history is taken in windows of at most this many values, since its noise may change.
const WINDOW: usize = 800;
/// Each window also sees this many values on either side.
const MARGIN: usize = 100;

/// A change is placed well if it is within this many values of the truth.
const NEAR: usize = 5;
/// Probability within this many values of a peak is taken to belong to the same change.
const FAR: usize = 14;
/// A peak is a change if it is this probable that one lies near it, and this that one is about.
const SURE_NEAR: f64 = 0.28;
const SURE_FAR: f64 = 0.47;
/// Lower peaks are not looked at.
const LOWEST_PEAK: f64 = 0.02;

/// The index of the first value of each level but the first. `values` are logs, slower upwards.
pub fn locate(values: &[f64]) -> Vec<usize> {
    let count = values.len();
    let windows = count.div_ceil(WINDOW);
    let mut starts = Vec::with_capacity(count);
    for window in 0..windows {
        let (from, to) = (count * window / windows, count * (window + 1) / windows);
        let (first, last) = (from.saturating_sub(MARGIN), (to + MARGIN).min(count));
        starts.extend(&start_probabilities(&values[first..last])[from - first..to - first]);
    }
    peaks(starts)
}

/// Takes the likely changes out of `starts`, the sharpest first.
fn peaks(mut starts: Vec<f64>) -> Vec<usize> {
    let mut order: Vec<usize> = (1..starts.len())
        .filter(|&t| starts[t] > LOWEST_PEAK)
        .collect();
    order.sort_by(|a, b| starts[*b].total_cmp(&starts[*a]));
    let mut places = Vec::new();
    for peak in order {
        if starts[peak] <= LOWEST_PEAK {
            continue;
        }
        let shares = gather(&starts, peak);
        let within = |centre: usize, reach: usize| -> f64 {
            shares
                .iter()
                .filter(|(t, _)| t.abs_diff(centre) <= reach)
                .map(|share| share.1)
                .sum()
        };
        let place = middle(&shares);
        if within(place, NEAR) >= SURE_NEAR && within(peak, FAR) >= SURE_FAR {
            shares.iter().for_each(|&(t, share)| starts[t] -= share);
            places.push(place);
        }
    }
    places.sort_unstable();
    places.dedup();
    places
}

/// The probability around a peak, the nearest first and up to one change's worth, by place.
fn gather(starts: &[f64], peak: usize) -> Vec<(usize, f64)> {
    let mut around: Vec<usize> =
        (peak.saturating_sub(FAR)..starts.len().min(peak + FAR + 1)).collect();
    around.sort_by_key(|t| t.abs_diff(peak));
    let mut left = 1.0;
    let take = |t: usize| {
        let share = starts[t].min(left);
        left -= share;
        (t, share)
    };
    let mut shares: Vec<_> = around.into_iter().map(take).collect();
    shares.sort_by_key(|share| share.0);
    shares
}

/// The place with half of the probability on either side.
fn middle(shares: &[(usize, f64)]) -> usize {
    let mut left = shares.iter().map(|share| share.1).sum::<f64>() / 2.0;
    let is_before = |share: &&(usize, f64)| {
        left -= share.1;
        left > 0.0
    };
    shares[shares.iter().take_while(is_before).count()].0
}
