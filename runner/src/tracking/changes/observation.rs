//! An observation, as the detector and the alerts see it.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use sqlx::FromRow;

use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::report::RequirementSummary;
use crate::tracking::detect::{Run, Runs};

/// An observation without its labels and provenance. One that is excluded keeps its place in the
/// history, and has no value, failure, requirement or remark.
#[derive(Clone, Debug, FromRow)]
pub struct BareObservation {
    pub experiment: ExperimentId,
    pub at: Moment,
    pub is_imported: bool,
    /// Whether it is of a backfill that is under way.
    pub is_filling_in: bool,
    pub value: Option<f64>,
    pub failure: Option<String>,
    #[sqlx(json(nullable))]
    pub required: Option<RequirementSummary>,
    /// What its re-runs measured, in the order in which they ran.
    #[sqlx(json)]
    pub reruns: Vec<f64>,
    /// What kinds of alert noted about it, by the name of the kind.
    #[sqlx(json)]
    pub remarks: BTreeMap<String, String>,
}

/// The observations of a history that have a value.
pub struct Counted {
    /// The place of each run among all observations.
    pub indices: Vec<usize>,
    pub runs: Runs,
}

impl Counted {
    pub fn of(history: &[BareObservation], better: Better) -> Self {
        let run_of = |(index, observation): (usize, &BareObservation)| {
            let run = Run {
                value: observation.value.filter(|value| value.is_finite())?,
                reruns: observation.reruns.clone(),
            };
            Some((index, run))
        };
        let (indices, runs) = history.iter().enumerate().filter_map(run_of).unzip();
        Self {
            indices,
            runs: Runs::new(runs, better),
        }
    }
}
