//! Places and sizes the changes in one series.

use ranksweep_protocol::Better;

use super::observation::{BareObservation, Counted};
use super::types::PlacedChange;
use crate::tracking::detect::Change;

/// Finds the changes in a whole history, the oldest first.
pub fn placed_changes(history: &[BareObservation], better: Better) -> Vec<PlacedChange> {
    let Counted { indices, runs } = Counted::of(history, better);
    let changes = runs.changes();
    // Where each level starts among the runs, and where the last one ends.
    let mut bounds = vec![0];
    bounds.extend(changes.iter().map(|change| change.index));
    bounds.push(indices.len());
    let place = |(change, bounds): (Change, &[usize])| {
        let index = indices[change.index];
        let previous = &history[indices[change.index - 1]];
        PlacedChange {
            experiment: history[index].experiment,
            at: history[index].at,
            previous: previous.experiment,
            previous_at: previous.at,
            runs_before: bounds[1] - bounds[0],
            runs_after: bounds[2] - bounds[1],
            change: Change { index, ..change },
        }
    };
    changes
        .into_iter()
        .zip(bounds.windows(3))
        .map(place)
        .collect()
}
