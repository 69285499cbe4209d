//! As observations arrive: when to suspect a change, and when fresh values settle it.
//!
//! Both weigh a step at one given place against no step, under the detector's shapes of noise.
//! So a series with a slow mode, or one that drifts, needs more evidence than a steady one.

use ranksweep_protocol::Better;

use super::fit::evidence_of_step;
use super::history::{SHORTEST, change_places};
use super::values::{jumps, quantile, scaled};
use crate::stats::SMALLEST_EFFECT;

/// A suspicion is settled, one way or the other, once it has this many fresh values.
pub const MOST_RERUNS: usize = 5;
/// A suspicion is never confirmed with fewer fresh values than this.
const FEWEST_RERUNS: usize = 3;

/// A dismissed suspicion may be raised again once this many more observations have not cleared it.
pub const OBSERVATIONS_AFTER_DISMISSAL: usize = 5;

/// The logs of the odds that raise a suspicion, keep it open, and confirm it.
const TO_SUSPECT: f64 = 2.5;
const TO_STAY_OPEN: f64 = 1.5;
const TO_CONFIRM: f64 = 7.0;

/// A short history cannot show that strays are rare, which caps the odds that one value can give.
/// So a step of this many times the longest jump before it is suspected at lower odds.
const FAR_OUT: f64 = 10.0;

/// The fewest values that make an old level.
const SHORTEST_BEFORE: usize = 4;
/// The most values that are weighed on either side of a step.
const SIDE: usize = 100;

/// What the evidence so far makes of a suspicion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    Confirmed,
    Dismissed,
    /// It needs another fresh value.
    Open,
}

/// Gives the index at which a new level may have started, if there is one worth running again.
/// `values` are those since the last confirmed change.
pub fn suspect(values: &[f64], better: Better) -> Option<usize> {
    if values.len() < SHORTEST {
        return None;
    }
    let logs = scaled(values, better);
    let places = change_places(&logs);
    // The detector waits for a pattern. One odd value is enough here, since a re-run is cheap.
    let newest = logs.len() - 1;
    let mut candidates = places.last().copied().into_iter().chain([newest]);
    candidates.find(|&start| is_suspect(&logs, &places, start))
}

fn is_suspect(logs: &[f64], places: &[usize], start: usize) -> bool {
    if start < SHORTEST_BEFORE {
        return false;
    }
    let (before, after) = logs.split_at(start);
    let before = last_level(before, places);
    let longest_jump = quantile(&jumps(before), 1.0);
    let is_far_out = step(before, after).abs() > FAR_OUT * longest_jump;
    let needed = if is_far_out { TO_STAY_OPEN } else { TO_SUSPECT };
    evidence(before, after) >= needed
}

/// Decides whether a suspected change is real. `before` is the old level, `suspects` raised the
/// suspicion, and `fresh` were measured after that.
pub fn settle(before: &[f64], suspects: &[f64], fresh: &[f64], better: Better) -> Settled {
    if before.is_empty() || suspects.is_empty() {
        return Settled::Dismissed;
    }
    if fresh.is_empty() {
        return Settled::Open;
    }
    let logs = scaled(&[before, suspects, fresh].concat(), better);
    let (before, after) = logs.split_at(before.len());
    let before = last_level(before, &change_places(before));
    let (suspects, fresh) = after.split_at(suspects.len());

    // However many the suspects, the fresh values must show at least half of their step.
    let is_repeated = step(before, fresh) / step(before, suspects) >= 0.5;
    let evidence = evidence(before, after);
    if fresh.len() >= FEWEST_RERUNS && is_repeated && evidence >= TO_CONFIRM {
        Settled::Confirmed
    } else if fresh.len() >= MOST_RERUNS || evidence < TO_STAY_OPEN {
        Settled::Dismissed
    } else {
        Settled::Open
    }
}

/// Gives the values since the last of the `places` that leaves enough of them, up to [`SIDE`].
fn last_level<'a>(logs: &'a [f64], places: &[usize]) -> &'a [f64] {
    let last_place = places
        .iter()
        .rfind(|&&place| place + SHORTEST <= logs.len());
    let level_start = last_place.copied().unwrap_or(0);
    &logs[level_start.max(logs.len().saturating_sub(SIDE))..]
}

fn step(before: &[f64], after: &[f64]) -> f64 {
    quantile(after, 0.5) - quantile(before, 0.5)
}

/// Gives the log of the odds of a step that is worth an alert.
fn evidence(before: &[f64], after: &[f64]) -> f64 {
    let after = &after[after.len().saturating_sub(SIDE)..];
    if step(before, after).abs() < SMALLEST_EFFECT.ln_1p() {
        return f64::NEG_INFINITY;
    }
    evidence_of_step(&[before, after].concat(), before.len())
}
