//! Run by run: when to suspect a change, and when fresh values settle it.
//!
//! Both weigh a step at one given place against no step, under the detector's shapes of noise.
//! So a series with a slow mode, or one that drifts, needs more evidence than a steady one.

use ranksweep_protocol::Better;

use super::fit::evidence_of_step;
use super::{SHORTEST, jumps, places, quantile, scaled};
use crate::stats::SMALLEST_EFFECT;

/// A suspicion is settled with this many fresh values, and confirmed with no fewer than this.
pub const MOST_RERUNS: usize = 5;
const FEWEST_RERUNS: usize = 3;

/// A dismissed suspicion may be raised again once this many more runs have not cleared it.
pub const RUNS_AFTER_DISMISSAL: usize = 5;

/// The logs of the odds that raise a suspicion, keep it open, and confirm it.
const TO_SUSPECT: f64 = 2.5;
const TO_STAY_OPEN: f64 = 1.5;
const TO_CONFIRM: f64 = 7.0;

/// A short history cannot show that strays are rare, which caps the odds that one value can give.
/// So a step of this many times the longest jump before it is suspected at lower odds.
const FAR_OUT: f64 = 10.0;

/// The fewest values that make an old level, and the most that are weighed on either side.
const SHORTEST_BEFORE: usize = 4;
const SIDE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    Confirmed,
    Dismissed,
    /// It needs another fresh value.
    Open,
}

/// Where a new level may have started. `values` are those since the last confirmed change.
pub fn suspect(values: &[f64], better: Better) -> Option<usize> {
    if values.len() < SHORTEST {
        return None;
    }
    let logs = scaled(values, better);
    let places = places(&logs);
    let is_suspect = |&start: &usize| {
        let (before, after) = logs.split_at(start);
        let before = last_level(before, &places);
        let is_far_out = || step(before, after).abs() > FAR_OUT * quantile(&jumps(before), 1.0);
        start >= SHORTEST_BEFORE
            && evidence(before, after)
                >= if is_far_out() {
                    TO_STAY_OPEN
                } else {
                    TO_SUSPECT
                }
    };
    // The detector waits for a pattern. One odd value is enough here, since a re-run is cheap.
    places
        .last()
        .copied()
        .into_iter()
        .chain([logs.len() - 1])
        .find(is_suspect)
}

/// `before` is the old level, `suspects` raised the suspicion, and `fresh` were measured after that.
pub fn settle(before: &[f64], suspects: &[f64], fresh: &[f64], better: Better) -> Settled {
    if before.is_empty() || suspects.is_empty() {
        return Settled::Dismissed;
    }
    if fresh.is_empty() {
        return Settled::Open;
    }
    let logs = scaled(&[before, suspects, fresh].concat(), better);
    let (before, after) = logs.split_at(before.len());
    let before = last_level(before, &places(before));
    let (suspects, fresh) = after.split_at(suspects.len());

    // However many the suspects, the fresh values must show at least half of their step.
    let [suspected, found] = [suspects, fresh].map(|side| step(before, side));
    let is_repeated = found / suspected >= 0.5;
    let evidence = evidence(before, after);
    if fresh.len() >= FEWEST_RERUNS && is_repeated && evidence >= TO_CONFIRM {
        Settled::Confirmed
    } else if fresh.len() >= MOST_RERUNS || evidence < TO_STAY_OPEN {
        Settled::Dismissed
    } else {
        Settled::Open
    }
}

/// The values since the last of the `places` that leaves enough of them.
fn last_level<'a>(logs: &'a [f64], places: &[usize]) -> &'a [f64] {
    let start = places
        .iter()
        .rfind(|&&place| place + SHORTEST <= logs.len());
    &logs[start
        .copied()
        .unwrap_or(0)
        .max(logs.len().saturating_sub(SIDE))..]
}

fn step(before: &[f64], after: &[f64]) -> f64 {
    quantile(after, 0.5) - quantile(before, 0.5)
}

/// The log of the odds of a step that is worth an alert.
fn evidence(before: &[f64], after: &[f64]) -> f64 {
    let after = &after[after.len().saturating_sub(SIDE)..];
    if step(before, after).abs() < SMALLEST_EFFECT.ln_1p() {
        return f64::NEG_INFINITY;
    }
    evidence_of_step(&[before, after].concat(), before.len())
}
