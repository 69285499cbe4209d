//! The runs of a history together with their re-runs, cut into levels.
//!
//! Throughout, `places` are the indices of the runs with which levels start, in order and without
//! the first level. `start` is the index of a run, which may or may not be one of them.

use std::ops::Range;

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::change::Change;
use super::history::SHORTEST;
use super::values::{levels, quantile, scaled};

/// A new level is judged by this many runs at most. One that the detector still shows after so
/// many has lasted, and needs no other proof.
pub const LASTING: usize = 100;

/// The most runs of an old level that are weighed.
const SIDE: usize = 100;

/// An old level with fewer values than this borrows the noise of the levels before it.
const ENOUGH_FOR_NOISE: usize = 20;

/// One value of a history, and what was measured when its experiment was run again.
#[derive(Clone, Debug)]
pub struct Run {
    pub value: f64,
    pub reruns: Vec<f64>,
}

/// A history without gaps.
pub struct Runs {
    measured: Vec<Run>,
    /// The same on the detector's scale, where slower is up.
    pub(super) logs: Vec<Run>,
    pub(super) better: Better,
}

impl Runs {
    pub fn new(measured: Vec<Run>, better: Better) -> Self {
        let mut logs = scaled(&all_values(&measured), better).into_iter();
        let on_scale = |run: &Run| Run {
            value: logs.next().unwrap_or_default(),
            reruns: logs.by_ref().take(run.reruns.len()).collect(),
        };
        Self {
            logs: measured.iter().map(on_scale).collect(),
            measured,
            better,
        }
    }

    /// Gives the values of the runs themselves.
    pub(super) fn values(&self) -> Vec<f64> {
        self.measured.iter().map(|run| run.value).collect()
    }

    /// Sizes the step at `start`, which is also the index of the change.
    pub fn change_at(&self, places: &[usize], start: usize) -> Change {
        let before = level_values(&self.measured[level_before(places, start)]);
        let after = level_values(&self.measured[self.level_from(places, start)]);
        Change::between(start, &before, &after, self.better)
    }

    /// Gives the runs from `start` up to the next level.
    pub fn level_from(&self, places: &[usize], start: usize) -> Range<usize> {
        let next = places.get(places.partition_point(|&place| place <= start));
        start..next.copied().unwrap_or(self.logs.len())
    }

    /// Gives the runs by which the level from `start` is judged.
    pub(super) fn new_level(&self, places: &[usize], start: usize) -> &[Run] {
        let end = self.level_from(places, start).end;
        &self.logs[start..end.min(start + LASTING)]
    }

    /// Counts the values that the level before `start` has of its own.
    pub(super) fn values_before(&self, places: &[usize], start: usize) -> usize {
        level_values(&self.logs[level_before(places, start)]).len()
    }

    /// Gives the values of the level before `start`. A short level says little about its noise, so
    /// the values of earlier levels are moved onto it and put in front.
    pub(super) fn old_level(&self, places: &[usize], start: usize) -> Vec<f64> {
        let latest_values = |level: Range<usize>| {
            level_values(&self.logs[level.start.max(level.end.saturating_sub(SIDE))..level.end])
        };
        let own = level_before(places, start);
        let earlier_places = &places[..places.partition_point(|&place| place < own.start)];
        let earlier_levels = levels(earlier_places, own.start).collect_vec();
        let mut values = latest_values(own);
        let centre = quantile(&values, 0.5);
        for level in earlier_levels.into_iter().rev() {
            let lacking = ENOUGH_FOR_NOISE.saturating_sub(values.len());
            if lacking == 0 || level.is_empty() {
                break;
            }
            let earlier = latest_values(level);
            let shift = centre - quantile(&earlier, 0.5);
            let borrowed = &earlier[earlier.len().saturating_sub(lacking)..];
            values.splice(..0, borrowed.iter().map(|value| value + shift));
        }
        values
    }
}

/// Gives the runs of the level that ends just before `start`.
pub(super) fn level_before(places: &[usize], start: usize) -> Range<usize> {
    let earlier = &places[..places.partition_point(|&place| place < start)];
    earlier.last().copied().unwrap_or(0)..start
}

/// Gives each run's value, followed by those of its re-runs.
pub(super) fn all_values(runs: &[Run]) -> Vec<f64> {
    runs.iter()
        .flat_map(|run| [run.value].into_iter().chain(run.reruns.iter().copied()))
        .collect()
}

pub(super) fn count_reruns(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.reruns.len()).sum()
}

/// Gives the values that say where a level lies. Re-runs count only while its runs are few, since
/// they all stem from a few hours.
fn level_values(runs: &[Run]) -> Vec<f64> {
    if runs.len() < SHORTEST {
        return all_values(runs);
    }
    runs.iter().map(|run| run.value).collect()
}
