//! Fits every shape of noise to a history, and weighs what they say by how well each explains it.

use super::noise::{Noise, StartingNoise};
use super::posterior::{Hazard, infer};

/// The number of changes that a first, rough pass expects in a window.
const FIRST_GUESS: f64 = 1.0;
/// The second pass expects this many, plus this share of those that the first has found.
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

/// Not quite nothing, which would let the odds between levels overflow.
const NEVER: Hazard = Hazard {
    slower: 1e-100,
    faster: 1e-100,
};
const SURELY: Hazard = Hazard {
    slower: 0.5,
    faster: 0.5,
};

/// What one shape of noise makes of a history.
struct Fit {
    /// The log of how well it explains the history, with its prior odds.
    evidence: f64,
    /// For each value, the probability that a new level starts with it.
    starts: Vec<f64>,
}

/// What a first pass over a history finds.
struct RoughFit {
    /// The noise around the levels that it found.
    noise: Noise,
    /// The number of changes between those levels.
    changes: f64,
}

/// Gives for each value the probability that a new level starts with it.
pub fn start_probabilities(values: &[f64]) -> Vec<f64> {
    let first_guess = hazards(values.len(), FIRST_GUESS);
    let fits: Vec<Fit> = StartingNoise::all(values)
        .iter()
        .map(|shape| fit(values, shape, &first_guess))
        .collect();
    let evidences: Vec<f64> = fits.iter().map(|fit| fit.evidence).collect();
    let total = log_sum(&evidences);
    let mut starts = vec![0.0; values.len()];
    for fit in fits {
        let weight = (fit.evidence - total).exp();
        for (sum, start) in starts.iter_mut().zip(fit.starts) {
            *sum += weight * start;
        }
    }
    starts
}

/// Gives the log of how much likelier the values are with one step, at `start`, than with none.
pub fn evidence_of_step(values: &[f64], start: usize) -> f64 {
    let no_step = vec![NEVER; values.len() - 1];
    let mut one_step = no_step.clone();
    one_step[start - 1] = SURELY;
    let shapes = StartingNoise::all(values);
    evidence_of(values, &shapes, &one_step) - evidence_of(values, &shapes, &no_step)
}

/// Gives the log of how likely the values are under these hazards, over all shapes of noise.
fn evidence_of(values: &[f64], shapes: &[StartingNoise], hazards: &[Hazard]) -> f64 {
    let of_shape = |shape: &StartingNoise| {
        let noise = rough_fit(values, shape.noise, hazards).noise;
        infer(values, &noise, hazards).evidence + shape.prior_odds
    };
    let evidences: Vec<f64> = shapes.iter().map(of_shape).collect();
    log_sum(&evidences)
}

fn fit(values: &[f64], shape: &StartingNoise, first_guess: &[Hazard]) -> Fit {
    let rough = rough_fit(values, shape.noise, first_guess);
    let expected = ALWAYS_EXPECTED + SHARE_EXPECTED * rough.changes;
    let posterior = infer(values, &rough.noise, &hazards(values.len(), expected));
    Fit {
        evidence: posterior.evidence + shape.prior_odds - COST_OF_EXPECTING * expected,
        starts: posterior.starts,
    }
}

fn rough_fit(values: &[f64], noise: Noise, hazards: &[Hazard]) -> RoughFit {
    let posterior = infer(values, &noise, hazards);
    let changes: f64 = posterior.starts.iter().sum();
    RoughFit {
        noise: noise.refitted(&posterior.departures, 1.0 + changes),
        changes,
    }
}

/// Spreads the `expected` changes over `count` values. The first value has no hazard.
fn hazards(count: usize, expected: f64) -> Vec<Hazard> {
    let usual = (expected / (count as f64 + PADDING)).min(HIGHEST_HAZARD);
    let hazard_at = |index: usize| {
        let is_early = index < EDGE;
        let is_recent = !is_early && index + EDGE >= count;
        let either_way = if is_early {
            usual * EARLY_DISCOUNT
        } else {
            usual
        };
        let recent_slowdown = if is_recent { RECENT_HAZARD } else { 0.0 };
        Hazard {
            slower: either_way * SLOWER_SHARE + recent_slowdown,
            faster: either_way * (1.0 - SLOWER_SHARE),
        }
    };
    (1..count).map(hazard_at).collect()
}

/// Gives the log of a sum, from the logs of its terms.
fn log_sum(logs: &[f64]) -> f64 {
    let largest = logs.iter().copied().fold(f64::MIN, f64::max);
    let sum_over_largest: f64 = logs.iter().map(|log| (log - largest).exp()).sum();
    largest + sum_over_largest.ln()
}
