//! Places and sizes the changes in one series.

use ranksweep_protocol::Better;
use sqlx::FromRow;

use super::types::PlacedChange;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::tracking::detect::changes;

/// What the detector needs of an observation.
#[derive(FromRow)]
pub struct ObservedValue {
    pub experiment: ExperimentId,
    pub at: Moment,
    /// `None` if it failed or is excluded.
    pub value: Option<f64>,
}

/// Finds the changes in a whole history, the oldest first.
pub fn placed_changes(history: &[ObservedValue], better: Better) -> Vec<PlacedChange> {
    let values: Vec<Option<f64>> = history.iter().map(|observed| observed.value).collect();
    let changes = changes(&values, better);
    let counted: Vec<usize> = (0..values.len())
        .filter(|&index| values[index].is_some())
        .collect();
    // Where each level starts among the counted observations, and where the last one ends.
    let mut bounds = vec![0];
    bounds.extend(
        changes
            .iter()
            .map(|change| counted.partition_point(|&index| index < change.index)),
    );
    bounds.push(counted.len());
    let place = |(change, bounds): (_, &[usize])| {
        let first = &history[counted[bounds[1]]];
        let previous = &history[counted[bounds[1] - 1]];
        PlacedChange {
            experiment: first.experiment,
            at: first.at,
            previous: previous.experiment,
            previous_at: previous.at,
            runs_before: bounds[1] - bounds[0],
            runs_after: bounds[2] - bounds[1],
            change,
        }
    };
    changes
        .into_iter()
        .zip(bounds.windows(3))
        .map(place)
        .collect()
}
