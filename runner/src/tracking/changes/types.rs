//! A change, tied to the observations between which it happened.

use serde::{Deserialize, Serialize};

use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::tracking::detect::Change;

/// A change in a series' whole history. Observations that failed or are excluded count nowhere in
/// it, except for the `index` of `change`, which is a place among all of the series' observations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedChange {
    /// The first experiment of the new level.
    pub experiment: ExperimentId,
    pub at: Moment,
    /// The last experiment of the old level.
    pub previous: ExperimentId,
    pub previous_at: Moment,
    /// How many observations the old level has.
    pub runs_before: usize,
    /// How many observations the new level has, up to the next change or the end.
    pub runs_after: usize,
    pub change: Change,
}
