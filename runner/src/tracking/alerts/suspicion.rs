//! A suspicion: one series' part in an alert.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::types::{AlertAnswer, AlertKind, AlertState};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::report::Difference;
use crate::tracking::detect::Change;

/// A symptom in one series, as it was last seen.
#[derive(Clone, Debug, PartialEq, FromRow, Serialize, Deserialize)]
pub struct Suspicion {
    pub kind: AlertKind,
    /// Provisional, confirmed or dismissed. Only a whole alert is answered.
    pub state: AlertState,
    /// The first experiment that shows it.
    pub experiment: ExperimentId,
    /// The times of that experiment, and of the last that shows it.
    pub since: Moment,
    pub until: Moment,
    /// The last experiment before the first whose value counts.
    pub previous: Option<ExperimentId>,
    /// What differs between those two experiments.
    #[sqlx(json)]
    pub causes: Vec<Difference>,
    #[sqlx(json)]
    pub change: Option<Change>,
    pub detail: Option<String>,
    /// While it is unannounced, how many values have been measured from its start on.
    pub evidence: u32,
    /// The experiment that is to be run again for it.
    #[serde(skip)]
    pub to_repeat: Option<ExperimentId>,
    /// Whether people have had their one message about it.
    pub is_announced: bool,
}

#[derive(Clone, Debug, FromRow)]
pub struct StoredSuspicion {
    pub alert: AlertId,
    pub series: SeriesId,
    /// The answer that its alert has.
    pub answer: Option<AlertAnswer>,
    /// The label `commit` of its first experiment.
    pub commit_label: Option<String>,
    #[sqlx(flatten)]
    pub suspicion: Suspicion,
}

impl Suspicion {
    pub fn stands(&self) -> bool {
        self.state != AlertState::Dismissed
    }

    pub fn awaits_announcement(&self) -> bool {
        self.state == AlertState::Confirmed && !self.is_announced
    }
}
