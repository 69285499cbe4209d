//! When to suspect a change that the detector does not show yet, and when a change is proven.
//!
//! Both weigh a step at one given place against no step, under the detector's shapes of noise.
//! So a series with a slow mode, or one that drifts, needs more evidence than a steady one.

use std::ops::RangeInclusive;

use super::fit::evidence_of_step;
use super::history::SHORTEST;
use super::runs::{LASTING, Runs, all_values};
use super::values::{jumps, quantile};
use crate::stats::{MEDIAN_JUMP, SMALLEST_EFFECT};

/// A suspicion is settled, one way or the other, once its first value is followed by this many.
pub const MOST_RERUNS: usize = 5;

/// The fewest values that make a level: a run and three re-runs.
pub(super) const FEWEST_VALUES: usize = 4;

/// The logs of the odds that raise a suspicion, keep it open, and prove it.
const TO_SUSPECT: f64 = 2.5;
pub(super) const TO_STAY_OPEN: f64 = 1.5;
pub(super) const TO_CONFIRM: f64 = 7.0;

/// A short history cannot show that strays are rare, which caps the odds that one value can give.
/// So a step of this many times the longest jump before it is suspected at lower odds.
const FAR_OUT: f64 = 10.0;

/// A value within so many standard deviations of its level never has the odds to be suspected.
/// Knowing that saves weighing nearly all values.
const ORDINARY_SIGMAS: f64 = 2.0;

/// A suspicion starts at one of this many newest runs. Older steps are the detector's to find.
const NEWEST_RUNS: usize = 10;

/// Later values repeat the step of the first if theirs is within these multiples of it.
const REPEATED: RangeInclusive<f64> = 0.5..=3.0;

impl Runs {
    /// Gives a run of the last level with which a new one may have started, if the values since
    /// have not cleared it. The detector waits for a pattern. One odd value is enough here, since
    /// a re-run is cheap.
    pub fn suspect(&self, places: &[usize]) -> Option<usize> {
        let count = self.logs.len();
        let after_last_place = places.last().map_or(0, |place| place + 1);
        let earliest = after_last_place
            .max(SHORTEST - 1)
            .max(count.saturating_sub(NEWEST_RUNS));
        (earliest..count).find(|&start| self.is_suspect(places, start))
    }

    fn is_suspect(&self, places: &[usize], start: usize) -> bool {
        if self.values_before(places, start) < FEWEST_VALUES {
            return false;
        }
        let before = self.old_level(places, start);
        let after = all_values(self.new_level(places, start));
        if !is_odd(&before, after[0]) {
            return false;
        }
        if after.len() == 1 {
            return true;
        }
        if after.len() <= MOST_RERUNS {
            return evidence(&before, &after) >= TO_STAY_OPEN;
        }
        is_repeated(&before, &after) && evidence(&before, &after) >= TO_CONFIRM
    }

    /// Tells whether the change at one of the `places` is sure enough to tell people of it.
    pub fn is_proven(&self, places: &[usize], start: usize) -> bool {
        self.has_lasted(start) || self.is_proven_by_odds(places, start)
    }

    pub fn has_lasted(&self, start: usize) -> bool {
        self.logs.len() - start >= LASTING
    }

    pub(super) fn is_proven_by_odds(&self, places: &[usize], start: usize) -> bool {
        let level = self.new_level(places, start);
        let before = self.old_level(places, start);
        let after = all_values(level);
        // No more values will come for a level that has ended.
        let has_ended = places.last().is_some_and(|&last| last > start);
        let has_values_enough = has_ended || after.len() >= FEWEST_VALUES;
        has_values_enough
            && (level.len() >= FEWEST_VALUES || is_repeated(&before, &after))
            && evidence(&before, &after) >= TO_CONFIRM
    }

    /// Counts the values of the runs from `start` on, and those of their re-runs.
    pub fn values_since(&self, start: usize) -> usize {
        all_values(&self.logs[start..]).len()
    }
}

/// Tells whether one value is far enough from a level to be worth running again.
fn is_odd(before: &[f64], value: f64) -> bool {
    let jumps = jumps(before);
    let size = step(before, &[value]).abs();
    if size < ORDINARY_SIGMAS * quantile(&jumps, 0.5) / MEDIAN_JUMP {
        return false;
    }
    let is_far_out = size > FAR_OUT * quantile(&jumps, 1.0);
    let needed = if is_far_out { TO_STAY_OPEN } else { TO_SUSPECT };
    evidence(before, &[value]) >= needed
}

/// Tells whether the values after the first show about the same step as it does.
pub(super) fn is_repeated(before: &[f64], after: &[f64]) -> bool {
    let (first, later) = after.split_at(1);
    !later.is_empty() && REPEATED.contains(&(step(before, later) / step(before, first)))
}

fn step(before: &[f64], after: &[f64]) -> f64 {
    quantile(after, 0.5) - quantile(before, 0.5)
}

pub(super) fn is_worth_an_alert(before: &[f64], after: &[f64]) -> bool {
    step(before, after).abs() >= SMALLEST_EFFECT.ln_1p()
}

/// Gives the log of the odds of a step that is worth an alert.
pub(super) fn evidence(before: &[f64], after: &[f64]) -> f64 {
    if !is_worth_an_alert(before, after) {
        return f64::NEG_INFINITY;
    }
    evidence_of_step(&[before, after].concat(), before.len())
}
