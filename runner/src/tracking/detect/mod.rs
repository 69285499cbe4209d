//! Finds where a history changed, and settles whether a suspected change is real.

mod confirm;
mod fit;
mod grid;
mod locate;
mod noise;
mod posterior;
mod prune;
#[cfg(test)]
mod tests;

pub use confirm::{MOST_RERUNS, RUNS_AFTER_DISMISSAL, Settled, settle, suspect};
use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};

use crate::stats::{median, ratio};

/// Fewer values say nothing about their noise.
const SHORTEST: usize = 6;

/// The values on each side of a change that its size is taken from.
const SIDE: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Change {
    /// The first value of the new level.
    pub index: usize,
    pub before: f64,
    pub after: f64,
    /// After over before, with its 95% interval. Null unless both levels are above zero.
    pub ratio: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub direction: Direction,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    Slower,
    Faster,
}

impl Change {
    /// How many times worse the new level is.
    pub fn badness(&self) -> Option<f64> {
        self.ratio.map(|ratio| {
            if (ratio > 1.0) == (self.direction == Direction::Slower) {
                ratio
            } else {
                ratio.recip()
            }
        })
    }

    /// Neither side may be empty.
    pub fn between(index: usize, before: &[f64], after: &[f64], better: Better) -> Self {
        let (before, after) = (
            &before[before.len().saturating_sub(SIDE)..],
            &after[..after.len().min(SIDE)],
        );
        let estimate = ratio(before, after);
        let [before, after] = [before, after].map(|side| median(side).unwrap_or_default());
        let direction = if (after > before) == (better == Better::Lower) {
            Direction::Slower
        } else {
            Direction::Faster
        };
        let (low, high) = estimate.map_or((None, None), |estimate| (estimate.low, estimate.high));
        Self {
            index,
            before,
            after,
            ratio: estimate.map(|estimate| estimate.value),
            low,
            high,
            direction,
        }
    }
}

/// The changes in a history. A `None` is a gap, which keeps its index.
pub fn changes(history: &[Option<f64>], better: Better) -> Vec<Change> {
    let present = history
        .iter()
        .enumerate()
        .filter_map(|(index, value)| Some((index, value.filter(|value| value.is_finite())?)));
    let (indices, values): (Vec<usize>, Vec<f64>) = present.unzip();
    let places = places(&scaled(&values, better));
    let bounds = [&[0], &places[..], &[values.len()]].concat();
    let change = |at: &[usize]| {
        Change::between(
            indices[at[1]],
            &values[at[0]..at[1]],
            &values[at[1]..at[2]],
            better,
        )
    };
    bounds.windows(3).map(change).collect()
}

fn places(logs: &[f64]) -> Vec<usize> {
    if logs.len() < SHORTEST {
        Vec::new()
    } else {
        prune::prune(logs, locate::locate(logs))
    }
}

/// On a scale where equal steps are equal ratios, and slower is up. Zero and less are allowed for.
fn scaled(values: &[f64], better: Better) -> Vec<f64> {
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

/// `values` may not be empty.
fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    let place = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

/// The distances between neighbours.
fn jumps(values: &[f64]) -> Vec<f64> {
    values
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .collect()
}
