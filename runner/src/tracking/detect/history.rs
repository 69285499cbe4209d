//! Finds the changes in a whole history.

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::change::Change;
use super::locate::locate;
use super::prune::prune;
use super::values::{levels, scaled};

/// Fewer values than this say nothing about their noise.
pub const SHORTEST: usize = 6;

/// Finds the changes in a history, the oldest first. A `None` is a gap, which keeps its index.
pub fn changes(history: &[Option<f64>], better: Better) -> Vec<Change> {
    let (indices, values): (Vec<usize>, Vec<f64>) = history
        .iter()
        .enumerate()
        .filter_map(|(index, value)| Some((index, value.filter(|value| value.is_finite())?)))
        .unzip();
    let places = change_places(&scaled(&values, better));
    levels(&places, values.len())
        .tuple_windows()
        .map(|(before, after)| {
            Change::between(
                indices[after.start],
                &values[before],
                &values[after],
                better,
            )
        })
        .collect()
}

/// Gives the index of the first value of each level but the first. `logs` come from [`scaled`].
pub fn change_places(logs: &[f64]) -> Vec<usize> {
    if logs.len() < SHORTEST {
        return Vec::new();
    }
    prune(logs, locate(logs))
}
