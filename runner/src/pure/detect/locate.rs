//! From probabilities to the places of changes.

use super::noise::Noise;
use super::posterior::infer;
use super::quantile;

const WINDOW: usize = 800;
const MARGIN: usize = 60;
const RECENT: usize = 5;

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
    prune(values, peaks(starts))
}

/// Fits each shape of noise, and averages what they say by how well each explains the values.
fn start_probabilities(values: &[f64]) -> Vec<f64> {
    let count = values.len();
    let hazards = |changes: f64| -> Vec<f64> {
        let usual = (changes / (count as f64 + 20.0)).min(0.2);
        let at = |t: usize| {
            if t < (5.0_f64 as usize) {
                usual * 0.05
            } else if t + RECENT >= count {
                usual.max(0.01)
            } else {
                usual
            }
        };
        (0..count).map(at).collect()
    };
    let first = hazards(1.0);
    let mut rough: Vec<_> = Noise::candidates(values)
        .into_iter()
        .map(|(noise, weight)| (noise, weight, infer(values, &noise, &first)))
        .collect();
    let mut fits = Vec::new();
    for (noise, weight, rough) in rough.drain(..) {
        let changes: f64 = rough.starts.iter().sum();
        let noise = noise.refitted(&rough.departures, 1.0 + changes);
        let expected = 0.3 + 0.5 * changes;
        let fit = infer(values, &noise, &hazards(expected));
        fits.push((fit.evidence + weight - 0.5 * expected, fit.starts));
    }
    let best = fits.iter().map(|fit| fit.0).fold(f64::MIN, f64::max);
    let total: f64 = fits.iter().map(|fit| (fit.0 - best).exp()).sum();
    let mut starts = vec![0.0; count];
    for (evidence, fit) in fits {
        let weight = (evidence - best).exp() / total;
        starts.iter_mut().zip(fit).for_each(|(sum, start)| *sum += weight * start);
    }
    starts
}

/// Gathers the probability around each peak, up to one change's worth, and keeps the likely ones.
fn peaks(mut starts: Vec<f64>) -> Vec<usize> {
    let mut order: Vec<usize> = (1..starts.len()).filter(|&t| starts[t] > 0.02).collect();
    order.sort_by(|a, b| starts[*b].total_cmp(&starts[*a]));
    let mut places = Vec::new();
    for peak in order {
        if starts[peak] <= 0.02 {
            continue;
        }
        let mut taken = Vec::new();
        let (mut mass, mut near) = (0.0, 0.0);
        for distance in 0..=(20.0_f64 as usize) {
            let sides = [peak.checked_sub(distance), (distance > 0).then_some(peak + distance)];
            for t in sides.into_iter().flatten().filter(|&t| t < starts.len()) {
                let share = starts[t].min(1.0 - mass);
                mass += share;
                if distance <= 5 {
                    near = mass;
                }
                taken.push((t, share));
            }
        }
        if near >= 0.6 || mass >= 0.9 && near >= 0.3 {
            taken.iter().for_each(|&(t, share)| starts[t] -= share);
            taken.sort_by_key(|share| share.0);
            let mut sum = 0.0;
            places.extend(
                taken
                    .iter()
                    .find(|share| {
                        sum += share.1;
                        sum >= mass / 2.0
                    })
                    .map(|share| share.0),
            );
        }
    }
    places.sort_unstable();
    places.dedup();
    places
}

#[derive(Clone, Copy)]
struct Stretch {
    start: usize,
    count: f64,
    level: f64,
    spread: f64,
}

fn prune(values: &[f64], places: Vec<usize>) -> Vec<usize> {
    let stretch = |start: usize, end: usize| {
        let part = &values[start..end];
        let level = quantile(part, 0.5);
        let off: Vec<f64> = part.iter().map(|v| (v - level).abs()).collect();
        Stretch { start, count: part.len() as f64, level, spread: quantile(&off, 0.5) }
    };
    let mut bounds = vec![0];
    bounds.extend(places);
    bounds.push(values.len());
    let mut parts: Vec<Stretch> = bounds.windows(2).map(|b| stretch(b[0], b[1])).collect();
    let last = values.len();
    let strength = |a: &Stretch, b: &Stretch| {
        let step = (a.level - b.level).abs();
        let is_last = b.start + b.count as usize == last;
        let short = if is_last { a.count } else { a.count.min(b.count) };
        let error = (a.spread.powi(2) / a.count + b.spread.powi(2) / b.count).sqrt();
        if short < 2.0 {
            return 0.0;
        }
        (step / (0.012 + 0.02 / a.count.min(b.count))).min(step / (4.0 * error + 1e-12))
    };
    while let Some((i, s)) = parts
        .windows(2)
        .map(|w| strength(&w[0], &w[1]))
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
    {
        if s >= 1.0 {
            break;
        }
        let gone = parts.remove(i + 1);
        parts[i] = stretch(parts[i].start, gone.start + gone.count as usize);
    }
    parts[1..].iter().map(|s| s.start).collect()
}
