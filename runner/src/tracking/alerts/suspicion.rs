//! A suspicion: one series' part in an alert.

use sqlx::FromRow;

use super::types::{AlertKind, AlertState};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::report::Difference;
use crate::tracking::detect::Change;

#[derive(FromRow)]
pub struct Suspicion {
    pub alert: AlertId,
    pub series: SeriesId,
    pub kind: AlertKind,
    /// Provisional, confirmed or dismissed. Only a whole alert is answered.
    pub state: AlertState,
    /// The time of the first observation that shows it.
    pub since: Moment,
    /// The experiment at whose end it was raised.
    pub raised_by: ExperimentId,
}

/// A suspicion that belongs to no alert yet, with all that a new alert would need.
pub struct NewSuspicion {
    pub series: SeriesId,
    pub kind: AlertKind,
    pub state: AlertState,
    /// The first experiment that shows it.
    pub experiment: ExperimentId,
    /// The time of that experiment.
    pub since: Moment,
    /// The last experiment before that one whose value counts.
    pub previous: Option<ExperimentId>,
    /// What differs between the two experiments.
    pub causes: Vec<Difference>,
    /// The experiment at whose end it is raised.
    pub raised_by: ExperimentId,
    pub change: Option<Change>,
    pub detail: Option<String>,
}

/// Gives the time of the last confirmed change among a series' suspicions.
pub fn start_of_current_level(suspicions: &[Suspicion]) -> Option<Moment> {
    suspicions
        .iter()
        .filter(|suspicion| suspicion.kind == AlertKind::Change)
        .filter(|suspicion| suspicion.state == AlertState::Confirmed)
        .map(|suspicion| suspicion.since)
        .max()
}
