//! What each kind of alert is given, and what it gives back.

use ranksweep_protocol::MetricInfo;

use crate::base::ids::ExperimentId;
use crate::report::MeasuredPoint;
use crate::stats::Estimate;
use crate::tracking::alerts::suspicion::Suspicion;
use crate::tracking::alerts::types::AlertKind;
use crate::tracking::detect::Change;
use crate::tracking::series::Observation;

/// One series, just after an experiment has added to it.
pub struct Case<'a> {
    pub experiment: ExperimentId,
    pub point: &'a MeasuredPoint,
    /// How many times worse the point's hosts are than their peers, if they stand out.
    pub outlier: Option<Estimate>,
    pub metric: &'a MetricInfo,
    /// What concerns the whole point is reported only on the series of its primary metric.
    pub is_primary: bool,
    /// The observations since the last confirmed change, the oldest first.
    pub history: &'a [Observation],
    /// All earlier suspicions about the series.
    pub suspicions: &'a [Suspicion],
}

/// Something in a series that is worth an alert.
pub struct Symptom {
    pub kind: AlertKind,
    /// The place in the history of the first observation that shows it.
    pub start: usize,
    /// Whether re-runs must show it again before anyone is told.
    pub needs_confirming: bool,
    pub change: Option<Change>,
    /// What is wrong, in words, if it is no change.
    pub detail: Option<String>,
}

impl Case<'_> {
    /// Gives the place in the history of the observation that the experiment has added.
    pub fn added_place(&self) -> Option<usize> {
        self.history
            .iter()
            .position(|observation| observation.experiment == self.experiment)
    }

    pub fn suspicions_of(&self, kind: AlertKind) -> impl Iterator<Item = &Suspicion> {
        self.suspicions
            .iter()
            .filter(move |suspicion| suspicion.kind == kind)
    }
}
