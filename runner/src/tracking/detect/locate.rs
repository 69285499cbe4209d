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
/// A peak is a change if one lies within [`NEAR`] of its place with the first of these
/// probabilities, and within [`FAR`] of the peak with the second.
const SURE_NEAR: f64 = 0.28;
const SURE_FAR: f64 = 0.47;
/// Lower peaks are not looked at.
const LOWEST_PEAK: f64 = 0.02;

/// The part of one change's probability that lies at one place.
struct Share {
    place: usize,
    probability: f64,
}

/// Gives the index of the first value of each level but the first. `logs` have slower upwards.
pub fn locate(logs: &[f64]) -> Vec<usize> {
    let count = logs.len();
    let windows = count.div_ceil(WINDOW);
    let mut starts = Vec::with_capacity(count);
    for window in 0..windows {
        let from = count * window / windows;
        let to = count * (window + 1) / windows;
        let with_margins = from.saturating_sub(MARGIN)..(to + MARGIN).min(count);
        let offset = with_margins.start;
        let probabilities = start_probabilities(&logs[with_margins]);
        starts.extend(&probabilities[from - offset..to - offset]);
    }
    likely_places(starts)
}

/// Takes the likely changes out of the probabilities in `starts`, the highest peak first.
fn likely_places(mut starts: Vec<f64>) -> Vec<usize> {
    let mut peaks: Vec<usize> = (1..starts.len())
        .filter(|&place| starts[place] > LOWEST_PEAK)
        .collect();
    peaks.sort_by(|a, b| starts[*b].total_cmp(&starts[*a]));
    let mut places = Vec::new();
    for peak in peaks {
        // A higher peak nearby may have used this one up.
        if starts[peak] <= LOWEST_PEAK {
            continue;
        }
        let shares = shares_around(&starts, peak);
        let place = middle(&shares);
        if probability_within(&shares, place, NEAR) >= SURE_NEAR
            && probability_within(&shares, peak, FAR) >= SURE_FAR
        {
            for share in &shares {
                starts[share.place] -= share.probability;
            }
            places.push(place);
        }
    }
    places.sort_unstable();
    places.dedup();
    places
}

/// Gathers up to one change's worth of probability around a peak, taking the nearest first.
/// The shares are given in the order of their places.
fn shares_around(starts: &[f64], peak: usize) -> Vec<Share> {
    let mut nearby: Vec<usize> =
        (peak.saturating_sub(FAR)..starts.len().min(peak + FAR + 1)).collect();
    nearby.sort_by_key(|place| place.abs_diff(peak));
    let mut still_wanted = 1.0;
    let mut shares = Vec::with_capacity(nearby.len());
    for place in nearby {
        let probability = starts[place].min(still_wanted);
        still_wanted -= probability;
        shares.push(Share { place, probability });
    }
    shares.sort_by_key(|share| share.place);
    shares
}

fn probability_within(shares: &[Share], centre: usize, reach: usize) -> f64 {
    shares
        .iter()
        .filter(|share| share.place.abs_diff(centre) <= reach)
        .map(|share| share.probability)
        .sum()
}

/// Gives the place that has half of the probability on either side.
fn middle(shares: &[Share]) -> usize {
    let total: f64 = shares.iter().map(|share| share.probability).sum();
    let mut to_half = total / 2.0;
    let mut index = 0;
    while to_half - shares[index].probability > 0.0 {
        to_half -= shares[index].probability;
        index += 1;
    }
    shares[index].place
}
