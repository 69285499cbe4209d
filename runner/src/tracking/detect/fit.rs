//! Fits every shape of noise to a history, and weighs what they say by how well each explains it.

use super::noise::Noise;
use super::posterior::{Hazard, Posterior, infer};

/// The changes expected in a window: at first; then this many, plus a share of those found.
const FIRST_GUESS: f64 = 1.0;
const ALWAYS_EXPECTED: f64 = 0.48;
const SHARE_EXPECTED: f64 = 0.5;
/// What a fit pays, in log evidence, for each change that it expects.
const COST_OF_EXPECTING: f64 = 0.5;
/// Added to a window's length, so that a short one does not expect a change at every turn.
const PADDING: f64 = 20.0;
const HIGHEST_HAZARD: f64 = 0.2;

/// The share of changes that are for the worse.
const SLOWER_SHARE: f64 = 0.65;

/// So many values count as a history's beginning, and as its end.
const EDGE: usize = 5;
/// A change at the beginning has too little before it to be a change from anything.
const EARLY_DISCOUNT: f64 = 0.05;
/// A slowdown at the end is the one that people look for, and has had no time to prove itself.
const RECENT_HAZARD: f64 = 0.0094;

/// For each value, the probability that a new level starts with it.
pub fn start_probabilities(values: &[f64]) -> Vec<f64> {
    let first_guess = hazards(values.len(), FIRST_GUESS);
    let fit = |(noise, odds)| {
        let (noise, found) = refit(values, noise, &first_guess);
        let expected = ALWAYS_EXPECTED + SHARE_EXPECTED * found;
        let Posterior {
            evidence, starts, ..
        } = infer(values, &noise, &hazards(values.len(), expected));
        (evidence + odds - COST_OF_EXPECTING * expected, starts)
    };
    let (evidences, fits): (Vec<f64>, Vec<Vec<f64>>) =
        Noise::candidates(values).into_iter().map(fit).unzip();
    let total = log_sum(&evidences);
    let mut starts = vec![0.0; values.len()];
    for (evidence, fit) in evidences.iter().zip(fits) {
        let share = (evidence - total).exp();
        starts
            .iter_mut()
            .zip(fit)
            .for_each(|(sum, start)| *sum += share * start);
    }
    starts
}

/// The log of how much likelier the values are with one step, at `start`, than with none.
pub fn evidence_of_step(values: &[f64], start: usize) -> f64 {
    /// Not quite nothing, which would let the odds between levels overflow.
    const NEVER: Hazard = Hazard {
        slower: 1e-100,
        faster: 1e-100,
    };
    let none = vec![NEVER; values.len() - 1];
    let mut one = none.clone();
    one[start - 1] = Hazard {
        slower: 0.5,
        faster: 0.5,
    };
    let candidates = Noise::candidates(values);
    let evidence = |hazards: &[Hazard]| {
        let of_shape = |&(noise, odds): &(Noise, f64)| {
            infer(values, &refit(values, noise, hazards).0, hazards).evidence + odds
        };
        log_sum(&candidates.iter().map(of_shape).collect::<Vec<_>>())
    };
    evidence(&one) - evidence(&none)
}

/// The noise around the levels that a rough pass finds, and the number of changes between them.
fn refit(values: &[f64], noise: Noise, hazards: &[Hazard]) -> (Noise, f64) {
    let rough = infer(values, &noise, hazards);
    let found: f64 = rough.starts.iter().sum();
    (noise.refitted(&rough.departures, 1.0 + found), found)
}

fn hazards(count: usize, expected: f64) -> Vec<Hazard> {
    let usual = (expected / (count as f64 + PADDING)).min(HIGHEST_HAZARD);
    let at = |t: usize| {
        let hazard = if t < EDGE {
            usual * EARLY_DISCOUNT
        } else {
            usual
        };
        let recent = if t >= EDGE && t + EDGE >= count {
            RECENT_HAZARD
        } else {
            0.0
        };
        Hazard {
            slower: hazard * SLOWER_SHARE + recent,
            faster: hazard * (1.0 - SLOWER_SHARE),
        }
    };
    (1..count).map(at).collect()
}

/// The log of a sum, from the logs of its terms.
fn log_sum(logs: &[f64]) -> f64 {
    let largest = logs.iter().copied().fold(f64::MIN, f64::max);
    largest
        + logs
            .iter()
            .map(|log| (log - largest).exp())
            .sum::<f64>()
            .ln()
}
