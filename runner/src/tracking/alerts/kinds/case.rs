//! What each kind of alert is given, and what it gives back.

use std::ops::RangeInclusive;

use itertools::Itertools;
use ranksweep_protocol::Better;

use crate::report::Results;
use crate::tracking::alerts::types::AlertKind;
use crate::tracking::changes::{BareObservation, PlacedChange};
use crate::tracking::detect::Change;

pub struct Kind {
    pub name: AlertKind,
    /// Notes what only a whole experiment can tell about its observations.
    pub remarks: fn(&Results) -> Vec<Remark>,
    /// Lists the symptoms in a series, the oldest first.
    pub examine: fn(&Case) -> Vec<Symptom>,
}

/// Something wrong with one observation of an experiment. It is stored with the observation.
pub struct Remark {
    /// The place of its point in the experiment.
    pub point: usize,
    /// The name of its metric.
    pub metric: String,
    pub text: String,
}

/// One series as it is now.
pub struct Case {
    pub better: Better,
    /// What concerns the whole point is reported only on the series of its primary metric.
    pub is_primary: bool,
    /// Whether its changes raise alerts.
    pub is_level_watched: bool,
    /// All its observations, the oldest first.
    pub history: Vec<BareObservation>,
    /// The changes that its history shows.
    pub changes: Vec<PlacedChange>,
}

/// How sure a symptom is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// The history does not show it yet.
    Suspected,
    /// The history shows it. That keeps it confirmed, but is too little to confirm it.
    Shown,
    Proven,
}

/// Something in a series that is worth an alert.
pub struct Symptom {
    /// The places in the history of the first and the last observation that show it.
    pub span: RangeInclusive<usize>,
    pub certainty: Certainty,
    /// Whether it raises an alert. If not, it only keeps up one that it has already.
    pub is_news: bool,
    pub change: Option<Change>,
    /// What is wrong, in words, if it is no change.
    pub detail: Option<String>,
    /// How many values have been measured from its start on.
    pub evidence: usize,
    /// The place of an observation whose re-run would help to settle it.
    pub to_repeat: Option<usize>,
}

impl Symptom {
    /// Describes a fault that needs no re-runs.
    pub fn certain(span: RangeInclusive<usize>, detail: String) -> Self {
        Self {
            span,
            certainty: Certainty::Proven,
            is_news: true,
            change: None,
            detail: Some(detail),
            evidence: 0,
            to_repeat: None,
        }
    }
}

impl Case {
    /// Gives the stretches of observations for which `is_bad` holds. An observation for which it
    /// gives `None` says nothing, and neither starts nor ends a stretch.
    pub fn spells(
        &self,
        is_bad: impl Fn(&BareObservation) -> Option<bool>,
    ) -> Vec<RangeInclusive<usize>> {
        let verdicts = (self.history.iter().enumerate())
            .filter_map(|(place, observation)| Some((place, is_bad(observation)?)))
            .collect_vec();
        verdicts
            .chunk_by(|earlier, later| earlier.1 == later.1)
            .filter(|stretch| stretch[0].1)
            .map(|stretch| stretch[0].0..=stretch[stretch.len() - 1].0)
            .collect()
    }

    /// Gives the last observation before this place whose value counts.
    pub fn counted_before(&self, place: usize) -> Option<&BareObservation> {
        self.history[..place]
            .iter()
            .rfind(|observation| observation.value.is_some())
    }
}
